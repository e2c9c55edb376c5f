/* Profiles of made-up recordings, for what an ordinary machine does not record on demand. */
#include "common/profile/profile.h"
#include "lib/base/rng.h"
#include "lib/resolve/resolver.h"
#include "perfuzz/writer.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define KERNEL_AT UINT64_C(0xffffffff90000000)
#define MODULE_AT UINT64_C(0xffffffffc0000000)

enum {
    KERNEL = PFZ_RECORD_MISC_KERNEL,
    USER = PFZ_RECORD_MISC_USER
};

static pfz_writer *writer;
static pfz_attr *attr;

static void begin(uint64_t branch_type)
{
    attr = pfz_attr_parse("size=128 sample_id_all=1", 24, NULL);
    writer = pfz_writer_open_memory(NULL, NULL);
    CHECK(attr && writer);
    pfz_attr_set(attr, PFZ_ATTR_BRANCH_SAMPLE_TYPE, branch_type);
    pfz_attr_set(attr, PFZ_ATTR_SAMPLE_TYPE,
                 PFZ_SAMPLE_IP | PFZ_SAMPLE_TID | PFZ_SAMPLE_PERIOD | PFZ_SAMPLE_CALLCHAIN |
                     (branch_type ? PFZ_SAMPLE_BRANCH_STACK : 0));
    CHECK_EQ(pfz_writer_add_event(writer, attr, "1st event", NULL, 0, NULL), PFZ_OK);
}

static void add(uint32_t type, uint16_t misc, const void *body, pfz_sample sample)
{
    pfz_record record = {.type = type, .misc = misc, .sample = &sample, .body = body, .attr = attr};
    CHECK_EQ(pfz_writer_add_record(writer, &record, NULL), PFZ_OK);
}

static void map(int32_t pid, uint64_t start, uint64_t size, uint64_t offset, const char *path)
{
    add(PFZ_RECORD_MMAP, pid < 0 ? KERNEL : USER,
        &(pfz_mmap_record){pid, pid, start, size, offset, path}, (pfz_sample){0});
}

static void name(int32_t pid, const char *text, bool exec)
{
    add(PFZ_RECORD_COMM, exec ? PFZ_RECORD_MISC_COMM_EXEC : 0,
        &(pfz_comm_record){pid, pid, text, exec}, (pfz_sample){0});
}

static void fork_from(int32_t parent, int32_t pid, int32_t tid)
{
    add(PFZ_RECORD_FORK, 0, &(pfz_task_record){pid, parent, tid, parent}, (pfz_sample){0});
}

static void sample(int32_t pid, uint16_t mode, uint64_t ip, const uint64_t *chain, size_t count)
{
    add(PFZ_RECORD_SAMPLE, mode, NULL,
        (pfz_sample){.ip = ip,
                     .pid = pid,
                     .tid = pid,
                     .period = 10,
                     .callchain = chain,
                     .callchain_count = count});
}

#define CHAIN(...) (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)

/* Valid until the next call. */
static const char *printed(void (*print)(const profile *, profile_view, pfz_buf *),
                           const char *kallsyms)
{
    static pfz_buf out;
    CHECK_EQ(pfz_writer_finish(writer, NULL), PFZ_OK);
    pfz_bytes bytes = pfz_writer_bytes(writer);
    pfz_reader_options sorted = {sizeof sorted, .time_order = true};
    pfz_reader *reader = pfz_reader_open_memory(bytes.data, bytes.size, &sorted, NULL);
    char path[32];
    int fd = memfd_create("kallsyms", 0);
    snprintf(path, sizeof path, "/dev/fd/%d", fd);
    CHECK(!kallsyms || dprintf(fd, "%s", kallsyms) > 0);
    pfz_resolver_options options = {sizeof options, .kallsyms = kallsyms ? path : NULL};
    pfz_resolver *resolver = pfz_resolver_new(reader, &options, NULL);
    CHECK(resolver);
    close(fd);

    profile *p = profile_new(reader);
    for (const pfz_resolved_sample *next; (next = pfz_resolver_next(resolver, NULL));) {
        CHECK(next->record->type == PFZ_RECORD_SAMPLE &&
              next->record->sample->ip == next->frames[0].address);
        profile_add(p, next);
    }
    CHECK_EQ(profile_name(p, (profile_naming){0}, NULL), PFZ_OK);
    bool *all = malloc(pfz_reader_event_count(reader));
    CHECK(all);
    pfz_buf_truncate(&out, 0);
    print(p, (profile_view){memset(all, true, pfz_reader_event_count(reader))}, &out);

    free(all);
    profile_free(p);
    pfz_resolver_free(resolver);
    pfz_reader_close(reader);
    pfz_writer_close(writer);
    pfz_attr_free(attr);
    return pfz_buf_string(&out);
}

TEST(maps_follow_fork_exec_and_reused_ids)
{
    begin(0);
    name(1, "parent", true);
    map(1, 0x1000, 0x3000, 0x100, "/missing/a");
    fork_from(1, 2, 2);
    fork_from(1, 1, 3);
    map(1, 0x2000, 0x1000, 0, "/missing/b");
    sample(1, USER, 0x2001, NULL, 0);
    sample(1, USER, 0x3002, NULL, 0);
    sample(2, USER, 0x2003, NULL, 0);
    add(PFZ_RECORD_SAMPLE, USER, NULL, (pfz_sample){.ip = 0x2001, .pid = 1, .tid = 3, .period = 1});
    name(2, "child", true);
    sample(2, USER, 0x2004, NULL, 0);
    fork_from(9, 1, 1);
    sample(1, USER, 0x2005, NULL, 0);
    CHECK_STR(printed(profile_print_folded, NULL), ":1;[unknown]+0x2005 10\n"
                                                   "child;[unknown]+0x2004 10\n"
                                                   "parent;a+0x1103 10\n"
                                                   "parent;a+0x2102 10\n"
                                                   "parent;b+0x1 11\n");
}

static void end_thread(int32_t pid, int32_t tid)
{
    add(PFZ_RECORD_EXIT, 0, &(pfz_task_record){pid, 1, tid, 1}, (pfz_sample){0});
}

TEST(maps_go_a_while_after_the_last_thread)
{
    begin(0);
    map(1, 0x1000, 0x1000, 0, "/missing/a");
    for (int32_t pid = 2; pid <= 4; pid++)
        fork_from(1, pid, pid);
    fork_from(3, 3, 5);
    for (int32_t pid = 2; pid <= 4; pid++)
        end_thread(pid, pid);
    fork_from(1, 4, 4);
    sample(2, USER, 0x1001, NULL, 0);
    for (int32_t pid = 10; pid < 10 + PFZ_ENDED_PROCESSES_KEPT; pid++)
        end_thread(pid, pid);
    for (int32_t pid = 2; pid <= 4; pid++)
        sample(pid, USER, 0x1002, NULL, 0);
    CHECK_STR(printed(profile_print_folded, NULL),
              ":2;[unknown]+0x1002 10\n:2;a+0x1 10\n:3;a+0x2 10\n:4;a+0x2 10\n");
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

TEST(a_fork_does_not_copy_its_parents_maps)
{
    long before = peak_kib();
    begin(0);
    for (int32_t pid = 2; pid < 4000; pid++) {
        map(1, 0x1000 * (uint64_t)pid, 0x1000, 0, "/missing/a");
        fork_from(1, pid, pid);
    }
    sample(100, USER, 0x64001, NULL, 0);
    sample(100, USER, 0x65001, NULL, 0);
    CHECK_STR(printed(profile_print_folded, NULL), ":100;[unknown]+0x65001 10\n:100;a+0x1 10\n");
    CHECK(peak_kib() - before < 64 << 10); /* copies would take 250 MiB */
}

static void record_kernel_stack(void)
{
    begin(0);
    map(-1, KERNEL_AT, 0x10000, KERNEL_AT, "[kernel.kallsyms]_text");
    map(-1, MODULE_AT, 0x4000, 0, "/lib/modules/snd-pcm.ko.xz");
    add(PFZ_RECORD_KSYMBOL, 0, &(pfz_ksymbol_record){MODULE_AT + 0x8000, 64, 1, 0, "bpf_prog_x"},
        (pfz_sample){0});
    sample(0, KERNEL, MODULE_AT + 0x8001,
           CHAIN(PFZ_CONTEXT_KERNEL, MODULE_AT + 0x8001, MODULE_AT + 0x20, KERNEL_AT + 0x200));
}

TEST(kernel_names_follow_its_move_but_a_modules_do_not)
{
    record_kernel_stack();
    CHECK_STR(printed(profile_print_folded, NULL),
              "swapper;[kernel.kallsyms]+0x200;snd-pcm.ko.xz+0x20;bpf_prog_x 10\n");
    record_kernel_stack();
    CHECK_STR(printed(profile_print_folded,
                      "ffffffff90000000 T _text\nffffffff90000100 T ends_in_a_call\n"
                      "ffffffff90000200 T next\nffffffffc0000010 t play [snd_pcm]\n"),
              "swapper;ends_in_a_call;play;bpf_prog_x 10\n");
    record_kernel_stack();
    CHECK_STR(printed(profile_print_folded,
                      "ffffffff81000000 T _text\nffffffff81000100 T ends_in_a_call\n"
                      "ffffffff81000200 T next\nffffffffbffff010 t play [snd_pcm]\n"),
              "swapper;ends_in_a_call;snd-pcm.ko.xz+0x20;bpf_prog_x 10\n");
}

TEST(deferred_callchains_join_their_samples)
{
    begin(0);
    map(0, 0x1000, 0x1000, 0, "/missing/a");
    sample(0, KERNEL, 1, CHAIN(PFZ_CONTEXT_KERNEL, 1, PFZ_CONTEXT_USER_DEFERRED, 77));
    add(PFZ_RECORD_CALLCHAIN_DEFERRED, USER,
        &(pfz_deferred_callchain_record){77, 2, (uint64_t[]){0x1010, 0x1020}}, (pfz_sample){0});
    sample(0, KERNEL, 2, CHAIN(PFZ_CONTEXT_KERNEL, 2, PFZ_CONTEXT_USER_DEFERRED, 78));
    CHECK_STR(printed(profile_print_folded, NULL),
              "swapper;[kernel.kallsyms]+0x2 10\n"
              "swapper;a+0x20;a+0x10;[kernel.kallsyms]+0x1 10\n");
}

TEST(a_deferred_callchain_gives_its_leaf_once)
{
    begin(0);
    map(0, 0x1000, 0x1000, 0, "/missing/a");
    for (int i = 0; i < 2; i++)
        sample(0, USER, 0x1010, CHAIN(PFZ_CONTEXT_USER_DEFERRED, 77));
    add(PFZ_RECORD_CALLCHAIN_DEFERRED, USER,
        &(pfz_deferred_callchain_record){77, 2, (uint64_t[]){0x1010, 0x1020}}, (pfz_sample){0});
    CHECK_STR(printed(profile_print_folded, NULL), "swapper;a+0x20;a+0x10 20\n");
}

TEST(two_functions_of_one_name_stay_two)
{
    static const char kallsyms[] = "ffffffff90000000 T _text\nffffffff90000100 t show\n"
                                   "ffffffff90000200 t show\nffffffff90000300 T _etext\n";
    begin(0);
    sample(0, KERNEL, KERNEL_AT + 0x210, CHAIN(KERNEL_AT + 0x210, KERNEL_AT + 0x110));
    CHECK_STR(printed(profile_print_folded, kallsyms), "swapper;show;show#2 10\n");
}

static size_t callgrind_size(uint64_t events)
{
    attr = pfz_attr_parse("size=128 sample_type=IDENTIFIER|IP", 34, NULL);
    writer = pfz_writer_open_memory(NULL, NULL);
    for (uint64_t id = 1; id <= events; id++)
        CHECK_EQ(pfz_writer_add_event(writer, attr, "event", &id, 1, NULL), PFZ_OK);
    for (uint64_t id = 1; id <= events; id++)
        add(PFZ_RECORD_SAMPLE, USER, NULL, (pfz_sample){.identifier = id, .id = id, .ip = id});
    const char *text = printed(profile_print_callgrind, NULL);
    uint64_t total = 0;
    for (const char *line = text; (line = strstr(line, "\nsummary:")); line++)
        total += strcspn(line + 1, "\n") / 2 - 4;
    CHECK_EQ(total, events);
    return strlen(text);
}

TEST(callgrind_grows_in_line_with_the_events)
{
    CHECK(callgrind_size(3000) < 12 * callgrind_size(300));
}

TEST(a_branch_call_stack_gives_the_callers)
{
    begin(PFZ_SAMPLE_BRANCH_CALL_STACK);
    map(0, 0x1000, 0x1000, 0, "/missing/a");
    const pfz_branch calls[] = {{0x1020, 0x1000}, {0x1030, 0x1018}};
    add(PFZ_RECORD_SAMPLE, USER, NULL,
        (pfz_sample){.ip = 0x1010, .period = 1, .branches = {2, calls}});
    CHECK_STR(printed(profile_print_folded, NULL), "swapper;a+0x30;a+0x20;a+0x10 1\n");
}

static void record_odd_names(void)
{
    begin(0);
    name(1, "a;b\nfn=\033[m", false);
    map(1, 0x1000, 0x1000, 0, "/missing/\"x\r");
    sample(1, USER, 0x1001, NULL, 0);
}

TEST(names_stay_text)
{
    record_odd_names();
    CHECK_STR(printed(profile_print_folded, NULL), "a:b\\x0afn=\\x1b[m;\"x\\x0d+0x1 10\n");
    record_odd_names();
    const char *text = printed(profile_print_callgrind, NULL);
    CHECK_CONTAINS(text, "\nevents: e1st_event\nsummary: 10\n");
    CHECK_CONTAINS(text, ") a;b\\x0afn=\\x1b[m\n");
    CHECK(!strpbrk(text, "\r\033"));
    record_odd_names();
    CHECK(!strpbrk(printed(profile_print_json, NULL), "\r\033"));
}

TEST(a_space_agrees_with_a_table_of_every_address)
{
    pfz_rng rng = pfz_rng_seeded(1, 0);
    static pfz_binary any;
    pfz_space_pool pool = {0};
    pfz_space *space = NULL;
    uint32_t owner[100] = {0};
    for (uint32_t step = 1; step < 2000; step++) {
        uint64_t start = pfz_rng_below(&rng, 80), end = start + pfz_rng_below(&rng, 20);
        pfz_space *before = step % 2 ? pfz_space_share(space) : NULL;
        pfz_space_map(&pool, &space, (pfz_mapped){start, end, step, &any});
        for (uint64_t at = 0; at < PFZ_COUNT(owner); at++) {
            const pfz_mapped *old = pfz_space_find(before, at), *now = pfz_space_find(space, at);
            CHECK(!before || (old ? old->bias : 0) == owner[at]);
            owner[at] = at >= start && at < end ? step : owner[at];
            CHECK_EQ(now ? now->bias : 0, owner[at]);
        }
        pfz_space_drop(&pool, &before);
    }
    pfz_arena_free(&pool.arena);
}
