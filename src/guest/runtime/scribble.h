#include <stdint.h>
#include <unistd.h>

static int scribble(void *control_page, uint64_t offset, uint64_t value)
{
    ((volatile uint64_t *)control_page)[offset % (size_t)getpagesize() / 8] = value;
    return 0;
}
