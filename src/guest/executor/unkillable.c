/*
 * A task that loops in the kernel, and can be preempted there, sets off none of the kernel's
 * detectors. This writes a report of it to the kernel's log, from which it gets its title.
 */
#include "common/os/clock.h"
#include "common/os/folder.h"
#include "guest/executor/executor.h"
#include "guest/runtime/files.h"
#include "guest/runtime/identity.h"

enum {
    SAMPLES = 40,
    SAMPLE_US = 3000,
    PROCESSOR_FIELD = 39 /* of /proc/TID/stat */
};

typedef struct task_file {
    char text[4096];
} task_file;

static task_file read_of(pid_t tid, const char *name)
{
    task_file file;
    snprintf(file.text, sizeof file.text, "/proc/%d/%s", tid, name);
    read_file(file.text, file.text, sizeof file.text);
    return file;
}

/* Below 0 once the task is gone. */
static int64_t switches_of(pid_t tid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", tid);
    return read_number(path, "\nvoluntary_ctxt_switches:") +
           read_number(path, "nonvoluntary_ctxt_switches:");
}

/* A stack can be read only while its task is off the CPU, so this takes that CPU. */
static void share_cpu_with(pid_t tid)
{
    task_file stat = read_of(tid, "stat");
    const char *at = strrchr(stat.text, ')');
    for (int field = 2; at && field < PROCESSOR_FIELD; field++)
        at = strchr(at + 1, ' ');
    cpu_set_t cpus;
    if (at && run_on_cpu((int)strtol(at, NULL, 10)) == 0 &&
        sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        sched_setaffinity(tid, sizeof cpus, &cpus);
}

/* Takes the last line off, and gives it up to its offset. */
static pfz_span take_outermost(pfz_span *stack)
{
    size_t start = stack->size ? stack->size - 1 : 0;
    while (start && stack->data[start - 1] != '\n')
        start--;
    pfz_span line = pfz_span_skip(*stack, start), function;
    stack->size = start;
    pfz_span_cut(&line, '+', &function);
    return function;
}

/* The outer frames that the two have in common. */
static pfz_span shared_frames(pfz_span kept, pfz_span other)
{
    pfz_span inner = kept;
    for (pfz_span rest = kept; rest.size && other.size; inner = rest) {
        pfz_span a = take_outermost(&rest), b = take_outermost(&other);
        if (a.size != b.size || memcmp(a.data, b.data, a.size) != 0)
            break;
    }
    return pfz_span_skip(kept, inner.size);
}

static void log_line(pfz_span text)
{
    char line[256];
    snprintf(line, sizeof line, "<3>%.*s\n", (int)PFZ_MIN(text.size, 200), text.data);
    write_file("/dev/kmsg", line);
}

/* What all samples of its stack share ends in the function that holds the loop. */
static bool report_task(pid_t tid)
{
    share_cpu_with(tid);
    int64_t switches = switches_of(tid);
    task_file first = read_of(tid, "stack");
    pfz_span frames = pfz_span_of(first.text), mark;
    for (unsigned sample = 0; sample < SAMPLES; sample++) {
        clock_sleep_us(SAMPLE_US);
        task_file next = read_of(tid, "stack");
        frames = next.text[0] ? shared_frames(frames, pfz_span_of(next.text)) : frames;
    }
    /* One that sleeps on is left to the kernel, which tells more. */
    bool is_watched = read_number("/proc/sys/kernel/hung_task_timeout_secs", "") > 0;
    int64_t later = switches_of(tid);
    if (later < 0 || (later == switches && (is_watched || !frames.size)))
        return false;
    log_line(pfz_span_of(EXECUTOR_UNKILLABLE_MARK ", which SIGKILL does not end"));
    pfz_lines lines = {frames};
    for (pfz_span line; pfz_lines_next(&lines, &line); log_line(line))
        pfz_span_cut(&line, ']', &mark);
    log_line(pfz_span_of("---[ end of its stack ]---"));
    return true;
}

static bool report_process(pid_t pid)
{
    char path[32];
    name_list tasks;
    bool has_reported = false;
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    folder_list(path, &tasks, NULL);
    for (size_t i = 0; i < tasks.count && !has_reported; i++)
        has_reported = report_task((pid_t)strtol(tasks.names[i], NULL, 10));
    name_list_free(&tasks);
    return has_reported;
}

void unkillable_report(pid_t group)
{
    name_list all;
    folder_list("/proc", &all, NULL);
    for (size_t i = 0; i < all.count; i++) {
        pid_t pid = (pid_t)strtol(all.names[i], NULL, 10);
        if (pid > 0 && getpgid(pid) == group && report_process(pid))
            break;
    }
    name_list_free(&all);
    run_on_cpu(-1);
}
