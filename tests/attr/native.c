/* The compiler's own layout of the kernel's struct. Built for s390x, it checks the other order. */
#include <linux/perf_event.h>
#include <string.h>

#include "lib/attr/attr.h"
#include "lib/base/bytes.h"
#include "support/test.h"

TEST(a_native_struct_decodes_and_encodes)
{
    struct perf_event_attr native, again;
    memset(&native, 0, sizeof native);
    native.size = sizeof native;
    native.type = PERF_TYPE_BREAKPOINT;
    native.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PHYS_ADDR;
    native.disabled = 1;
    native.precise_ip = 2;
    native.comm_exec = 1;
    native.bp_addr = 0x0102030405060708;
    native.clockid = -2;
    native.sample_max_stack = 0x1234;

    pfz_attr *attr = pfz_attr_decode(&native, sizeof native, pfz_host_order(), NULL);
    pfz_buf text = {0}, wanted = {0};
    pfz_attr_print(attr, &text);
    pfz_buf_printf(&wanted,
                   "type=BREAKPOINT size=%zu config=0x0 sample_type=IP|PHYS_ADDR disabled=1 "
                   "precise_ip=2 comm_exec=1 bp_addr=0x102030405060708 clockid=-2 "
                   "sample_max_stack=4660",
                   sizeof native);
    CHECK_STR(pfz_buf_string(&text), pfz_buf_string(&wanted));
    pfz_attr_encode(attr, pfz_host_order(), &again);
    CHECK(memcmp((const char *)&again, (const char *)&native, sizeof native) == 0);
    pfz_buf_free(&text);
    pfz_buf_free(&wanted);
    pfz_attr_free(attr);
}
