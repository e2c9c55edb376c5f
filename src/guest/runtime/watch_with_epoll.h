#include <stdint.h>
#include <sys/epoll.h>

/* The epoll instance stays open, so the event's later wake-ups and its release meet it. */
static int watch_with_epoll(int event, int edge_triggered)
{
    struct epoll_event wanted = {.events =
                                     edge_triggered ? (uint32_t)(EPOLLIN | EPOLLET) : EPOLLIN};
    int epoll = epoll_create1(0);

    if (epoll < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, event, &wanted) != 0)
        return -1;
    return epoll_wait(epoll, &wanted, 1, 0);
}
