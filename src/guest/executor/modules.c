/* Loads the guest's modules, and notes where each lies and which PMUs it has brought. */
#include "guest/runtime/modules.h"

#include "common/os/alloc.h"
#include "common/os/folder.h"
#include "common/target/facts.h"
#include "guest/executor/executor.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

static pfz_buf loaded;

/* The errno alone does not tell which symbol or version is wrong. */
static void append_logged(int log, pfz_buf *reason)
{
    char record[2048];
    for (ssize_t size; (size = read(log, record, sizeof record)) > 0;) {
        pfz_span rest = {record, (size_t)size}, header, message;
        pfz_span_cut(&rest, ';', &header);
        pfz_span_cut(&rest, '\n', &message);
        if (!pfz_span_has(message, "taint"))
            pfz_buf_printf(reason, "; %.*s", (int)message.size, message.data);
    }
}

static void note_new_pmus(const char *name, const name_list *before)
{
    name_list after;
    pfz_buf added = {0};
    folder_list(PMU_FOLDER, &after, NULL);
    for (size_t i = 0, old = 0; i < after.count; i++) {
        if (old < before->count && strcmp(before->names[old], after.names[i]) == 0)
            old++;
        else
            pfz_buf_printf(&added, " %s", after.names[i]);
    }
    char *key = xprintf("module/%s", name);
    facts_add(&loaded, key, pfz_span_of_buf(&added));
    free(key);
    pfz_buf_free(&added);
    name_list_free(&after);
}

static void note_sections(const char *name)
{
    static const char *const sections[] = {".text",   ".text.unlikely", ".exit.text",
                                           ".rodata", ".data",          ".bss"};
    for (size_t i = 0; i < PFZ_COUNT(sections); i++) {
        char *key = xprintf("section/%s/%s", name, sections[i]);
        char *path = xprintf("/sys/module/%s/sections/%s", name, sections[i]);
        facts_add_file(&loaded, key, path);
        free(path);
        free(key);
    }
}

static bool load(queue *shared, const char *name)
{
    name_list before;
    pfz_buf reason = {0};
    folder_list(PMU_FOLDER, &before, NULL);
    int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    lseek(log, 0, SEEK_END);
    bool is_loaded = set_module_loaded(name, 1) == 0;
    pfz_buf_puts(&reason, is_loaded          ? "it lacks a parameter"
                          : errno == ENOSYS  ? "the kernel lacks CONFIG_MODULES"
                          : errno == ENOEXEC ? "it seems to be built for another kernel"
                                             : strerror(errno));
    append_logged(log, &reason);
    /* The kernel would go on without it. */
    is_loaded &= !strstr(reason.data, "unknown parameter");
    if (is_loaded) {
        note_new_pmus(name, &before);
        note_sections(name);
    } else {
        report_failure(shared, "the module %s does not load: %s", name, reason.data);
    }
    close(log);
    pfz_buf_free(&reason);
    name_list_free(&before);
    return is_loaded;
}

bool modules_load(queue *shared)
{
    char order[4096], *rest = read_file(MODULES "order", order, sizeof order);
    for (const char *name; (name = strsep(&rest, "\n")) && *name;) {
        if (!load(shared, name))
            return false;
    }
    return true;
}

void modules_add_facts(pfz_buf *facts)
{
    pfz_buf_append(facts, loaded.data, loaded.size);
}
