/* A record agrees with the operation that caused it: in time, in task and CPU, and in its body. */
#include "kernel/check/subject.h"

#include <string.h>
#include <sys/mman.h>

enum {
    MOUNT_NAMESPACE = 5,
    NAMESPACES = 7
};

/* clang-format off */
#define NAME_IS(name, seen, offset) {SEEN_AT(NAME_IS, name, strcmp(seen, name) == 0, offset), EQUALS, NUMBER(1)}
#define TID_OF(s, task) SEEN_AT(TID, NULL, (s)->c->seen->tasks[(task) % PROG_TASKS].tid, task)
/* clang-format on */

/* One thing that a record must show. */
typedef struct expectation {
    bool applies;
    const char *what;
    condition expected;
} expectation;

static bool fails_any(const subject *s, const expectation *all, size_t count)
{
    for (const expectation *each = all; each < all + count; each++) {
        if (each->applies && !condition_holds(&each->expected))
            return WRONG(s, RECORD_VALUE, ("a %s record has the wrong %s", s->name, each->what),
                         each->expected, is_this_one(s));
    }
    return false;
}

#define FAILS_ANY(s, all) fails_any(s, all, PFZ_COUNT(all))

/* A task that is starved may end before it has noted its id. */
static bool knows_tid(const subject *s, unsigned task)
{
    return task < PROG_TASKS && s->c->seen->tasks[task].tid && !s->c->m->has_run_exec;
}

/* Only CLOCK_MONOTONIC is read around each operation, and the others around the program. */
static bool is_out_of_time(const subject *s, uint64_t time, int offset)
{
    const checker *c = s->c;
    uint64_t clock = FIELD(s->writer, CLOCKID);
    operand seen = SEEN_AT(U64_AT, "the time", time, offset);
    if (!FIELD(s->writer, USE_CLOCKID) || clock >= EVIDENCE_CLOCKS || !c->result.ended_ns ||
        !c->m->kernel.is_guest)
        return !time && c->result.ended_ns &&
               WRONG(s, RECORD_VALUE, ("a record has no time"), {seen, IS_NOT, NUMBER(0)});
    bool is_fine = clock == PFZ_CLOCK_MONOTONIC;
    size_t since = !is_fine ? 0 : s->ring->from ? s->ring->from->op : s->writer->opened_at;
    uint64_t first = is_fine ? c->results[since].started_ns : c->seen->clocks[0][clock];
    uint64_t last = is_fine ? c->result.ended_ns : c->seen->clocks[1][clock];
    if (time > last + CLOCK_SLACK_NS)
        return WRONG(s, RECORD_VALUE, ("a record's time is still to come"),
                     {seen, IS_AT_MOST, SEEN_AT(CLOCK_NOW, NULL, last + CLOCK_SLACK_NS, clock)});
    if (time + CLOCK_SLACK_NS >= first)
        return false;
    (void)WRONG(s, RECORD_VALUE, ("a record's time is before its cause"),
                {seen, IS_AT_LEAST, SEEN_AT(CLOCK_THEN, NULL, first - CLOCK_SLACK_NS, clock)},
                is_this_one(s));
    s->wrong->since = since;
    return true;
}

bool has_wrong_time(const subject *s)
{
    const pfz_record *r = s->record;
    bool is_of_task = r->type == PFZ_RECORD_FORK || r->type == PFZ_RECORD_EXIT;
    bool throttles = r->type == PFZ_RECORD_THROTTLE || r->type == PFZ_RECORD_UNTHROTTLE;
    /* Hardware may note the time itself. */
    return event_is_software(s->writer) &&
           (((s->sample->fields & PFZ_SAMPLE_TIME) &&
             is_out_of_time(s, s->sample->time, offset_of(s, PFZ_SAMPLE_TIME))) ||
            (is_of_task && is_out_of_time(s, r->task->time, 24)) ||
            (throttles && is_out_of_time(s, r->throttle->time, 8)));
}

bool has_wrong_origin(const subject *s)
{
    const origin *from = s->ring->from;
    const pfz_sample *sample = s->sample;
    bool has_tid = sample->fields & PFZ_SAMPLE_TID, has_cpu = sample->fields & PFZ_SAMPLE_CPU;
    if (!from)
        return false;
    const expectation all[] = {
        {has_tid && knows_tid(s, from->task),
         "tid",
         {SEEN_AT(U32_AT, "the tid", (uint32_t)sample->tid,
                  has_tid ? offset_of(s, PFZ_SAMPLE_TID) + 4 : 0),
          EQUALS, TID_OF(s, from->task)}},
        {has_cpu && from->cpu != ANY_CPU,
         "cpu",
         {SEEN_AT(U32_AT, "the cpu", sample->cpu, has_cpu ? offset_of(s, PFZ_SAMPLE_CPU) : 0),
          EQUALS, NUMBER(from->cpu)}},
    };
    return FAILS_ANY(s, all);
}

/* The operation that caused it, if that is known. */
static const op *cause_of(const subject *s, op_kind kind)
{
    const op *step = s->ring->from ? &s->c->m->program->ops[s->ring->from->op] : NULL;
    return step && step->kind == kind ? step : NULL;
}

/* Whether the task is the one whose operation caused it. */
static expectation is_of_its_task(const subject *s, bool applies, int32_t tid, int offset)
{
    const origin *from = s->ring->from;
    unsigned task = from ? from->task : PROG_TASKS;
    return (expectation){
        applies && knows_tid(s, task),
        "task",
        {SEEN_AT(U32_AT, "the tid", (uint32_t)tid, offset), EQUALS, TID_OF(s, task)}};
}

static bool has_wrong_comm(const subject *s)
{
    const pfz_comm_record *comm = s->record->comm;
    const op *work = s->ring->writer_count == 1 ? cause_of(s, OP_WORK) : NULL;
    bool is_odd = work && s->ring->index % work->arg[ARG_COUNT] % 2;
    const char *name = !work ? "exe" : is_odd ? "perfuzz" : "a-longer-name-1";
    const expectation all[] = {
        {work || cause_of(s, OP_EXEC), "name", NAME_IS(name, comm->name, 16)},
        is_of_its_task(s, true, comm->tid, 12),
    };
    return FAILS_ANY(s, all);
}

/* In each two rounds `work kind=map_code` maps its own file, and then a page twice. */
static bool has_wrong_mapping(const subject *s)
{
    const pfz_mmap_record *map = s->record->mmap;
    const op *work = s->ring->writer_count == 1 ? cause_of(s, OP_WORK) : NULL;
    uint64_t count = work ? work->arg[ARG_COUNT] : 1, page = s->c->m->kernel.page_size;
    bool is_file = work && s->ring->index % (count + (count + 1) / 2) % 3 == 0,
         is_page = work && !is_file;
    bool is_long = s->record->type == PFZ_RECORD_MMAP2;
    bool has_build_id = s->record->misc & PFZ_RECORD_MISC_MMAP_BUILD_ID;
    /* It stood for a mapping that may be made executable. */
    uint32_t old_flag =
        s->c->m->kernel.release_number < RELEASE(5, 14) ? map->flags & MAP_EXECUTABLE : 0;
    int name_at = is_long ? 72 : 40;
    operand length = SEEN_AT(U64_AT, "len", map->len, 24),
            offset = SEEN_AT(U64_AT, "pgoff", map->pgoff, 32);
    const expectation all[] = {
        {true, "len", {length, IS_AT_LEAST, SEEN_AT(NUMBER, "PAGE", page, 0)}},
        {is_page, "len", {length, EQUALS, SEEN_AT(NUMBER, "PAGE", page, 0)}},
        {work, "addr", {SEEN_AT(U64_AT, "addr", map->addr, 16), IS_NOT, NUMBER(0)}},
        {is_file, "pgoff", {offset, EQUALS, NUMBER(0)}},
        {true, "filename", {SEEN_AT(NAME_IS, "", !*map->filename, name_at), EQUALS, NUMBER(0)}},
        {work,
         "filename",
         {SEEN_AT(NAME_IS, "//anon", strcmp(map->filename, "//anon") == 0, name_at), EQUALS,
          NUMBER(is_page)}},
        {is_long && work,
         "prot",
         {SEEN_AT(U32_AT, "prot", map->prot, 64), EQUALS,
          SEEN_AT(NUMBER, "(PROT_READ | PROT_EXEC)", PROT_READ | PROT_EXEC, 0)}},
        {is_long && is_page,
         "flags",
         {SEEN_AT(U32_AT, "flags", map->flags, 68), EQUALS,
          SEEN_AT(NUMBER, old_flag ? NULL : "MAP_PRIVATE", MAP_PRIVATE | old_flag, 0)}},
        {is_long && work && !has_build_id,
         "ino",
         {SEEN_AT(U64_AT, "ino", map->ino, 48), EQUALS,
          is_file ? (operand)SEEN(OWN_INODE, s->c->seen->own_inode) : (operand)NUMBER(0)}},
        {is_long && (!FIELD(s->writer, BUILD_ID) || is_page),
         "build id",
         {SEEN_AT(MISC_BIT, "PERF_RECORD_MISC_MMAP_BUILD_ID", has_build_id, 0), EQUALS, NUMBER(0)}},
        is_of_its_task(s, true, map->tid, 12),
    };
    /* `work kind=map_data` alone maps that. */
    condition is_shared = NAME_IS("/dev/zero (deleted)", map->filename, name_at);
    condition is_writable = {
        SEEN_AT(U64_AT, "prot and flags", map->prot | (uint64_t)map->flags << 32, 64), EQUALS,
        NUMBER((PROT_READ | PROT_WRITE) | (uint64_t)(MAP_SHARED | old_flag) << 32)};
    if (is_long && s->writer->call.scope == SCOPE_TASK && condition_holds(&is_shared) &&
        !condition_holds(&is_writable))
        return WRONG(s, RECORD_VALUE, ("a MMAP2 record has the wrong prot or flags"), is_writable,
                     is_shared);
    return FAILS_ANY(s, all);
}

static bool has_wrong_fork_or_exit(const subject *s)
{
    const pfz_task_record *task = s->record->task;
    const op *fork = cause_of(s, OP_FORK);
    bool is_fork = s->record->type == PFZ_RECORD_FORK;
    unsigned child = fork ? (unsigned)fork->arg[ARG_CHILD] : 0;
    const expectation all[] = {
        is_of_its_task(s, is_fork, task->ptid, 20),
        is_of_its_task(s, !is_fork, task->tid, 16),
        {fork && knows_tid(s, child),
         "child",
         {SEEN_AT(U32_AT, "the tid", (uint32_t)task->tid, 16), EQUALS, TID_OF(s, child)}},
    };
    return FAILS_ANY(s, all);
}

static bool has_wrong_namespaces(const subject *s)
{
    const pfz_namespaces_record *names = s->record->namespaces;
    const op *work = cause_of(s, OP_WORK);
    const expectation all[] = {
        {true,
         "nr_namespaces",
         {SEEN_AT(U64_AT, "nr_namespaces", names->count, 16), IS_AT_LEAST, NUMBER(NAMESPACES)}},
        {names->count >= NAMESPACES,
         "mount namespace",
         {SEEN_AT(U64_AT, "its inode",
                  names->count >= NAMESPACES ? names->namespaces[MOUNT_NAMESPACE].inode : 0,
                  32 + 16 * MOUNT_NAMESPACE),
          IS_NOT, NUMBER(0)}},
        is_of_its_task(s, work && work->arg[ARG_KIND] == WORK_UNSHARE, names->tid, 12),
    };
    /* An allocation that fails leaves a namespace out. */
    return !s->c->m->has_failed_allocation && FAILS_ANY(s, all);
}

static bool has_wrong_cgroup(const subject *s)
{
    static const char *const paths[PROG_CGROUPS] = {"/perfuzz", "/perfuzz/c1", "/perfuzz/c1/c2",
                                                    "/perfuzz/c3"};
    const op *create = s->c->m->kernel.is_guest ? cause_of(s, OP_CGROUP) : NULL;
    const char *path = paths[create ? create->arg[ARG_CGROUP] : 0];
    const expectation all[] = {
        {true, "id", {SEEN_AT(U64_AT, "the id", s->record->cgroup->id, 8), IS_NOT, NUMBER(0)}},
        {create, "path", NAME_IS(path, s->record->cgroup->path, 16)},
    };
    return FAILS_ANY(s, all);
}

/* A task that alone uses its event is switched out and in by turns, and is in whenever it looks. */
static bool has_wrong_switch(const subject *s)
{
    const event_state *w = s->writer;
    const ring_state *ring = s->ring->expected;
    bool is_out = s->record->misc & PFZ_RECORD_MISC_SWITCH_OUT;
    uint64_t before = s->ring->passed[PFZ_RECORD_SWITCH];
    return ring && !s->c->m->tasks.forked && !s->c->m->has_run_exec && !FIELD(w, INHERIT) &&
           w->call.cpu == ANY_CPU && s->ring->writer_count == 1 && !s->ring->is_backward &&
           !s->ring->lost && !w->limit && !w->may_stop && !w->leader->group_has_hardware &&
           w->leader == w && due_has_room(s->c, s->ring, PFZ_RECORD_SWITCH) &&
           is_out == before % 2 &&
           WRONG(s, RECORD_VALUE, ("SWITCH records do not alternate"),
                 {SEEN_AT(MISC_BIT, "PERF_RECORD_MISC_SWITCH_OUT", is_out, 0), EQUALS,
                  NUMBER(!is_out)},
                 {RECORDS_BEFORE(PFZ_RECORD_SWITCH, 0), EQUALS, NUMBER(before)});
}

bool has_wrong_body(const subject *s)
{
    static bool (*const checks[RECORD_TYPES])(const subject *s) = {
        [PFZ_RECORD_SAMPLE] = has_wrong_sample,         [PFZ_RECORD_COMM] = has_wrong_comm,
        [PFZ_RECORD_MMAP] = has_wrong_mapping,          [PFZ_RECORD_MMAP2] = has_wrong_mapping,
        [PFZ_RECORD_FORK] = has_wrong_fork_or_exit,     [PFZ_RECORD_EXIT] = has_wrong_fork_or_exit,
        [PFZ_RECORD_NAMESPACES] = has_wrong_namespaces, [PFZ_RECORD_CGROUP] = has_wrong_cgroup,
        [PFZ_RECORD_SWITCH] = has_wrong_switch,
    };
    uint32_t type = s->record->type;
    return type < RECORD_TYPES && checks[type] && checks[type](s);
}
