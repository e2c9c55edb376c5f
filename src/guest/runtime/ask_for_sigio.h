#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int ask_for_sigio(int event, int on)
{
    if (fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, (pid_t)syscall(SYS_gettid)}))
        return -1;
    return fcntl(event, F_SETFL, on ? O_ASYNC : 0);
}
