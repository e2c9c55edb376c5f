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

/* Takes the last line off. */
static pfz_span take_outermost(pfz_span *stack)
{
    size_t start = stack->size ? stack->size - 1 : 0;
    while (start && stack->data[start - 1] != '\n')
        start--;
    pfz_span line = pfz_span_skip(*stack, start);
    stack->size = start;
    return line;
}

/* Up to the first such character of `a`. */
static bool are_same(pfz_span a, pfz_span b, char end)
{
    pfz_span_cut(&(pfz_span){a.data, a.size}, end, &a);
    return a.size && b.size > a.size && memcmp(a.data, b.data, a.size + 1) == 0;
}

/*
 * The loop is in the outermost frame whose place varies. An interrupt can hide that frame from the
 * unwinder, so it is the one that most samples have there. Gives a stack that ends in it.
 */
static pfz_span stack_of_loop(const task_file *samples, size_t count)
{
    pfz_span rests[SAMPLES], lines[SAMPLES], stack = {0};
    for (size_t i = 0; i < count; i++)
        rests[i] = pfz_span_of(samples[i].text);
    for (bool varies = !count; !varies;) {
        size_t most = 0;
        for (size_t i = 0; i < count; i++) {
            lines[i] = take_outermost(&rests[i]);
            varies |= !are_same(lines[0], lines[i], '\n');
        }
        for (size_t i = 0; i < count; i++) {
            size_t votes = 0;
            for (size_t other = 0; other < count; other++)
                votes += are_same(lines[i], lines[other], '+');
            if (votes > most)
                stack = pfz_span_of(lines[i].data);
            most = PFZ_MAX(most, votes);
        }
    }
    return stack;
}

static void log_line(pfz_span text)
{
    char line[256];
    snprintf(line, sizeof line, "<3>%.*s\n", (int)PFZ_MIN(text.size, 200), text.data);
    write_file("/dev/kmsg", line);
}

static bool report_task(pid_t tid)
{
    static task_file samples[SAMPLES];
    size_t count = 0;
    share_cpu_with(tid);
    int64_t switches = switches_of(tid);
    for (unsigned tries = 0; tries < SAMPLES; tries++) {
        samples[count] = read_of(tid, "stack");
        count += samples[count].text[0] != '\0';
        clock_sleep_us(SAMPLE_US);
    }
    pfz_span frames = stack_of_loop(samples, count), mark;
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
