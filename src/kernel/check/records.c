/* The checks on one decoded record, given the event that wrote it. */
#include "kernel/check/subject.h"

#include <string.h>
#include <sys/mman.h>

enum {
    HIGHEST_PID = 1 << 22,
    AUX_FLAG_OVERWRITE = 2
};

int offset_of(const subject *s, uint64_t field)
{
    static const uint64_t leading[] = {PFZ_SAMPLE_IDENTIFIER, PFZ_SAMPLE_IP,   PFZ_SAMPLE_TID,
                                       PFZ_SAMPLE_TIME,       PFZ_SAMPLE_ADDR, PFZ_SAMPLE_ID,
                                       PFZ_SAMPLE_STREAM_ID,  PFZ_SAMPLE_CPU,  PFZ_SAMPLE_PERIOD,
                                       PFZ_SAMPLE_READ};
    static const uint64_t trailing[] = {PFZ_SAMPLE_IDENTIFIER, PFZ_SAMPLE_CPU,
                                        PFZ_SAMPLE_STREAM_ID,  PFZ_SAMPLE_ID,
                                        PFZ_SAMPLE_TIME,       PFZ_SAMPLE_TID};
    int words = 1;
    for (const uint64_t *before = is_sample(s) ? leading : trailing; *before != field; before++)
        words += (s->sample->fields & *before) != 0;
    return is_sample(s) ? 8 * words : -8 * words;
}

static bool has_wrong_id(const subject *s)
{
    const pfz_sample *sample = s->sample;
    uint64_t id = s->writer->id;
    if (!id || model_output_of(s->writer->output)->ring_has_unknown_writers)
        return false;
    uint32_t type = s->record->type;
    bool throttles = type == PFZ_RECORD_THROTTLE || type == PFZ_RECORD_UNTHROTTLE;
    const struct {
        const char *name;
        uint64_t field; /* 0 for one in the body */
        bool present;
        uint64_t value;
        int body_offset;
    } ids[] = {
        {"ID", PFZ_SAMPLE_ID, true, sample->id},
        {"IDENTIFIER", PFZ_SAMPLE_IDENTIFIER, true, sample->identifier},
        /* An inherited event's is the child's own. */
        {"STREAM_ID", PFZ_SAMPLE_STREAM_ID, !FIELD(s->writer, INHERIT), sample->stream_id},
        {"id", 0, type == PFZ_RECORD_LOST, type == PFZ_RECORD_LOST ? s->record->lost->id : 0, 8},
        {"id", 0, throttles, throttles ? s->record->throttle->id : 0, 16},
    };
    for (size_t i = 0; i < PFZ_COUNT(ids); i++) {
        if (!ids[i].present || (ids[i].field & ~sample->fields) || ids[i].value == id)
            continue;
        return WRONG(s, RECORD_IDS, ("a record's %s is not its event's", ids[i].name),
                     {SEEN_AT(U64_AT, ids[i].name, ids[i].value,
                              ids[i].field ? offset_of(s, ids[i].field) : ids[i].body_offset),
                      EQUALS, SEEN(EVENT_ID, id)});
    }
    return false;
}

/* The first count is the event's own, or its leader's. */
static bool has_wrong_count_id(const subject *s)
{
    const pfz_read_values *values = &s->sample->read;
    bool is_group = values->format & PFZ_FORMAT_GROUP;
    const event_state *first = is_group ? s->writer->leader : s->writer;
    if (!(values->format & PFZ_FORMAT_ID) || !values->count || !first->id ||
        (first != s->writer && first->group_changed) ||
        model_output_of(s->writer->output)->ring_has_unknown_writers ||
        values->counters[0].id == first->id)
        return false;
    int words =
        1 + (int)pfz_popcount(values->format & (PFZ_FORMAT_GROUP | PFZ_FORMAT_TOTAL_TIME_ENABLED |
                                                PFZ_FORMAT_TOTAL_TIME_RUNNING));
    (void)WRONG(s, RECORD_IDS, ("a sample's count has another event's id"),
                {SEEN_AT(U64_AT, "the count's id", values->counters[0].id,
                         offset_of(s, PFZ_SAMPLE_READ) + 8 * words),
                 EQUALS, SEEN(EVENT_ID, first->id)});
    s->wrong->subject = first->opened_at;
    return true;
}

static bool is_asked_for(const subject *s)
{
    const event_state *w = s->writer;
    uint32_t type = s->record->type;
    bool maps = FIELD(w, MMAP) || FIELD(w, MMAP2) || FIELD(w, MMAP_DATA);
    const bool asked[RECORD_TYPES] = {
        [PFZ_RECORD_MMAP2] = FIELD(w, MMAP2),
        [PFZ_RECORD_LOST] = true,
        [PFZ_RECORD_THROTTLE] = true,
        [PFZ_RECORD_UNTHROTTLE] = true,
        [PFZ_RECORD_SAMPLE] = FIELD(w, SAMPLE_PERIOD) || is_bpf_output(w),
        [PFZ_RECORD_AUX] = !event_is_software(w),
        [PFZ_RECORD_ITRACE_START] = !event_is_software(w),
        [PFZ_RECORD_LOST_SAMPLES] = !event_is_software(w),
        [PFZ_RECORD_AUX_OUTPUT_HW_ID] = !event_is_software(w),
    };
    if (type == PFZ_RECORD_MMAP)
        return maps && !FIELD(w, MMAP2);
    if (type < RECORD_TYPES)
        return asked[type] || (type && event_asks_for(w, type) != IS_OFF);
    /* A PMU's own bits may ask for a record that is newer than the tables. */
    return s->record->type < PFZ_RECORD_HEADER_ATTR && !event_is_software(w) &&
           release_is_past_tables(s->c->m->kernel.release_number);
}

static bool has_wrong_kind(const subject *s)
{
    return !is_asked_for(s) &&
           WRONG(s, RECORD_KIND, ("a %s record that was not asked for", s->name),
                 {SEEN(RECORD_TYPE, s->record->type), IS_NOT, NUMBER(s->record->type)});
}

/* 0 and -1 stand for a task that has no id any more. */
static bool is_unnamed(int32_t id)
{
    return id == 0 || id == -1;
}

static bool has_wrong_task_at(const subject *s, int32_t pid, int32_t tid, int pid_offset,
                              int tid_offset)
{
    const checker *c = s->c;
    operand seen_pid = SEEN_AT(TASK_AT, "the pid", (uint32_t)pid, pid_offset);
    operand seen_tid = SEEN_AT(TASK_AT, "the tid", (uint32_t)tid, tid_offset);
    if (pid < -1 || pid > HIGHEST_PID || tid < -1 || tid > HIGHEST_PID) {
        return WRONG(
            s, RECORD_TASK, ("a record has an impossible pid or tid"),
            {pid < -1 || pid > HIGHEST_PID ? seen_pid : seen_tid, IS_AT_MOST, NUMBER(HIGHEST_PID)});
    }
    /* Some tracepoints count for the task that they are about, while another is running. */
    bool is_private = !FIELD(s->writer, INHERIT) && FIELD(s->writer, TYPE) != PFZ_TYPE_TRACEPOINT &&
                      s->writer->call.scope == SCOPE_TASK && s->record->type != PFZ_RECORD_LOST;
    for (unsigned task = 0; task < PROG_TASKS && !is_unnamed(pid) && !is_unnamed(tid); task++) {
        task_ids own = c->seen->tasks[task];
        bool is_counted = is_private && s->writer->call.subject == task && !c->m->has_run_exec;
        condition has_its_pid = {seen_pid, EQUALS, SEEN_AT(PID, NULL, own.pid, task)};
        condition has_its_tid = {seen_tid, EQUALS, SEEN_AT(TID, NULL, own.tid, task)};
        if (own.tid && (tid == own.tid ? pid != own.pid : is_counted)) {
            return WRONG(s, RECORD_TASK, ("a record names the wrong task"),
                         tid == own.tid ? has_its_pid : has_its_tid, {seen_pid, IS_NOT, NUMBER(0)},
                         {seen_tid, IS_NOT, NUMBER(0)},
                         tid == own.tid ? has_its_tid : (condition){.is = RELATION_NONE});
        }
    }
    return false;
}

/* In an EXIT record it is the process that will get SIGCHLD, and in a FORK record the caller. */
static bool has_wrong_parent(const subject *s)
{
    const pfz_task_record *task = s->record->task;
    const task_ids *ids = s->c->seen->tasks;
    bool is_exit = s->record->type == PFZ_RECORD_EXIT;
    operand pid = SEEN_AT(TASK_AT, "the pid", (uint32_t)task->pid, 8);
    operand ppid = SEEN_AT(TASK_AT, "the ppid", (uint32_t)task->ppid, 12);
    operand tid = SEEN_AT(TASK_AT, "the tid", (uint32_t)task->tid, 16);
    operand ptid = SEEN_AT(TASK_AT, "the ptid", (uint32_t)task->ptid, 20);
    if (is_unnamed(task->pid) || is_unnamed(task->tid) || is_unnamed(task->ppid))
        return false;
    if (is_exit ? task->ppid == task->pid : task->ptid == task->tid)
        return WRONG(s, RECORD_TASK, ("%s makes a task its own parent", s->name),
                     {is_exit ? ppid : ptid, IS_NOT, is_exit ? pid : tid},
                     {pid, IS_NOT, NUMBER(0)});
    for (unsigned child = 1; child < PROG_TASKS && !s->c->m->has_run_exec; child++) {
        unsigned parent = s->c->m->forked_by[child];
        if (task->tid != ids[child].tid)
            continue;
        condition is_child = {tid, EQUALS, AT(TID, child)};
        if (task->pid != ids[child].pid)
            return WRONG(s, RECORD_TASK, ("a record names the wrong task"),
                         {pid, EQUALS, SEEN_AT(PID, NULL, ids[child].pid, child)}, is_child);
        /* An orphan gets another parent, but the process that is looking has not ended. */
        bool is_sure = !is_exit || (ids[parent].pid == ids[s->c->step->task].pid &&
                                    ids[parent].pid != ids[child].pid);
        if (is_sure && task->ppid != ids[parent].pid)
            return WRONG(s, RECORD_TASK, ("%s names the wrong parent", s->name),
                         {ppid, EQUALS, SEEN_AT(PID, NULL, ids[parent].pid, parent)}, is_child);
    }
    return false;
}

static bool has_wrong_task(const subject *s)
{
    const pfz_record *r = s->record;
    if (s->sample->fields & PFZ_SAMPLE_TID) {
        int offset = offset_of(s, PFZ_SAMPLE_TID);
        if (has_wrong_task_at(s, s->sample->pid, s->sample->tid, offset, offset + 4))
            return true;
    }
    switch (r->type) {
    case PFZ_RECORD_COMM:
        return has_wrong_task_at(s, r->comm->pid, r->comm->tid, 8, 12);
    case PFZ_RECORD_MMAP:
    case PFZ_RECORD_MMAP2:
        return has_wrong_task_at(s, r->mmap->pid, r->mmap->tid, 8, 12);
    case PFZ_RECORD_EXIT:
        return has_wrong_task_at(s, r->task->pid, r->task->tid, 8, 16) || has_wrong_parent(s);
    case PFZ_RECORD_FORK:
        return has_wrong_task_at(s, r->task->ppid, r->task->ptid, 12, 20) || has_wrong_parent(s);
    default:
        return false;
    }
}

static bool has_wrong_cpu(const subject *s)
{
    const target *kernel = &s->c->m->kernel;
    const cpu_list *cpus = kernel->possible.count ? &kernel->possible : &kernel->online;
    int64_t bound = s->writer->call.cpu;
    if (!(s->sample->fields & PFZ_SAMPLE_CPU))
        return false;
    operand cpu = SEEN_AT(U32_AT, "the cpu", s->sample->cpu, offset_of(s, PFZ_SAMPLE_CPU));
    if (s->sample->cpu > cpus->cpus[cpus->count - 1]) {
        return WRONG(s, RECORD_TASK, ("a record has an impossible cpu"),
                     {cpu, IS_BELOW, SEEN(CPUS, cpus->cpus[cpus->count - 1] + 1)});
    }
    return is_sample(s) && event_is_software(s->writer) && bound >= 0 && s->sample->cpu != bound &&
           WRONG(s, RECORD_TASK, ("a sample is from another cpu than its event"),
                 {cpu, EQUALS, NUMBER(bound)});
}

#define MISC(name, value) SEEN_AT(MISC_BIT, "PERF_RECORD_MISC_" #name, value, 0)

/* The executor is "exe" or "init" by exec, and has longer names by `work kind=rename`. */
static bool has_wrong_exec_bit(const subject *s)
{
    const pfz_comm_record *comm = s->record->comm;
    bool by_exec = strcmp(comm->name, "exe") == 0;
    return s->writer->call.scope == SCOPE_TASK && comm->exec != by_exec &&
           WRONG(s, RECORD_MISC,
                 (by_exec ? "an exec's COMM record lacks COMM_EXEC"
                          : "a rename's COMM record has COMM_EXEC"),
                 {MISC(COMM_EXEC, comm->exec), EQUALS, NUMBER(by_exec)},
                 {SEEN_AT(NAME_IS, "exe", 0, 16), EQUALS, NUMBER(by_exec)});
}

static bool has_wrong_data_bit(const subject *s)
{
    const event_state *w = s->writer;
    bool as_data = s->record->misc & PFZ_RECORD_MISC_MMAP_DATA;
    if (s->record->type == PFZ_RECORD_MMAP2 &&
        as_data == ((s->record->mmap->prot & PROT_EXEC) != 0)) {
        return WRONG(s, RECORD_MISC, ("MMAP_DATA does not match the mapping's protection"),
                     {MISC(MMAP_DATA, as_data), EQUALS, NUMBER(!as_data)},
                     {AT(IS_EXECUTABLE, 0), EQUALS, NUMBER(as_data)});
    }
    return !(as_data ? FIELD(w, MMAP_DATA) : FIELD(w, MMAP) || FIELD(w, MMAP2)) &&
           WRONG(s, RECORD_MISC,
                 ("a record of %s that was not asked for",
                  as_data ? "a data mapping" : "a code mapping"),
                 {MISC(MMAP_DATA, as_data), EQUALS, NUMBER(!as_data)});
}

/* A PMU of its own kind, such as AMD's IBS, is exact without being asked. */
static bool is_needlessly_exact(const subject *s)
{
    return (s->record->misc & PFZ_RECORD_MISC_EXACT_IP) && !FIELD(s->writer, PRECISE_IP) &&
           FIELD(s->writer, TYPE) <= PFZ_TYPE_BREAKPOINT &&
           WRONG(s, RECORD_MISC, ("a sample has EXACT_IP without precise_ip"),
                 {MISC(EXACT_IP, 1), EQUALS, NUMBER(0)});
}

static bool has_wrong_misc(const subject *s)
{
    uint32_t type = s->record->type;
    if (is_sample(s))
        return is_needlessly_exact(s);
    return type == PFZ_RECORD_COMM
               ? has_wrong_exec_bit(s)
               : (type == PFZ_RECORD_MMAP || type == PFZ_RECORD_MMAP2) && has_wrong_data_bit(s);
}

static bool has_wrong_values(const subject *s)
{
    const uint64_t times = PFZ_FORMAT_TOTAL_TIME_ENABLED | PFZ_FORMAT_TOTAL_TIME_RUNNING;
    const pfz_read_values *values = &s->sample->read;
    if (!(s->sample->fields & PFZ_SAMPLE_READ) || (values->format & times) != times)
        return false;
    int offset = offset_of(s, PFZ_SAMPLE_READ);
    return values->time_running > values->time_enabled &&
           WRONG(s, READ_TIMES, ("a sample's time running exceeds its time enabled"),
                 {SEEN_AT(U64_AT, "time_running", values->time_running, offset + 16), IS_AT_MOST,
                  SEEN_AT(U64_AT, "time_enabled", values->time_enabled, offset + 8)});
}

static bool has_wrong_aux_sample(const subject *s)
{
    uint64_t most = (FIELD(s->writer, AUX_SAMPLE_SIZE) + 7) / 8 * 8;
    return s->sample->aux.size > most &&
           WRONG(s, AUX, ("a sample has more AUX data than aux_sample_size"),
                 {SEEN(AUX_BYTES, s->sample->aux.size), IS_AT_MOST, NUMBER(most)});
}

static bool has_wrong_aux(const subject *s)
{
    const event_state *shared = model_output_of(s->writer->output);
    if (s->record->type != PFZ_RECORD_AUX || !shared->aux_pages)
        return has_wrong_aux_sample(s);
    const pfz_aux_record *aux = s->record->aux;
    uint64_t most = shared->aux_pages * s->c->m->kernel.page_size;
    bool overwrites = aux->flags & AUX_FLAG_OVERWRITE;
    /* In a snapshot, CoreSight counts what it has overwritten too. */
    if (aux->aux_size > most && !overwrites) {
        return WRONG(s, AUX, ("an AUX record is larger than its area"),
                     {SEEN_AT(U64_AT, "aux_size", aux->aux_size, 16), IS_AT_MOST, NUMBER(most)});
    }
    return !(overwrites ? shared->aux_overwrites : shared->aux_waits) &&
           WRONG(s, AUX, ("an AUX record's OVERWRITE flag does not match its mapping"),
                 {SEEN(AUX_OVERWRITES, overwrites), EQUALS, NUMBER(!overwrites)});
}

void check_record(const checker *c, const consumed *r, const event_state *writer,
                  const pfz_record *record, record_faults *faults)
{
    /* Those that best tell whether this event wrote it come first. */
    static bool (*const checks[RECORD_CHECKS])(const subject *s) = {
        has_wrong_id,           has_wrong_count_id,  has_wrong_kind,  has_wrong_task,
        has_wrong_cpu,          has_wrong_misc,      shows_kernel_ip, shows_kernel_callchain,
        shows_kernel_registers, shows_kernel_branch, is_excluded,     has_wrong_callchain,
        has_wrong_values,       has_wrong_branch,    has_wrong_aux,   has_wrong_time,
        has_wrong_origin,       has_wrong_body,
    };
    const char *name = record->attr ? pfz_record_type_name(record->type) : "new";
    faults->count = faults->passed = 0;
    for (size_t i = 0; i < RECORD_CHECKS; i++) {
        subject s = {c, r, writer, record, record->sample, name, &faults->items[faults->count]};
        if (checks[i](&s) && check_is_on(c, s.wrong->check))
            faults->items[faults->count++].record_type = record->type;
        faults->passed += faults->count == 0;
    }
}
