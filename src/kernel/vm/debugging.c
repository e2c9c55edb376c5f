/* A guest under gdb: waits for it, and tells when it holds the guest. */
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "kernel/vm/machine.h"
#include "kernel/vm/state.h"
#include "lib/base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define SCRIPT_NAME "attach.gdb"

enum {
    WAIT_MS = 50
};

/* QEMU tells of each stop and each resumption in a line of its own. */
void debugger_observe(machine *m)
{
    char chunk[4096];
    for (ssize_t got; (got = recv(m->process.monitor, chunk, sizeof chunk, MSG_DONTWAIT)) > 0;)
        pfz_buf_append(&m->gdb.events, chunk, (size_t)got);
    pfz_span rest = pfz_span_of_buf(&m->gdb.events), line;
    while (pfz_span_cut(&rest, '\n', &line)) {
        bool resumes = pfz_span_has(line, "\"RESUME\"");
        m->gdb.is_held = !resumes && (m->gdb.is_held || pfz_span_has(line, "\"STOP\""));
        m->gdb.resumptions += resumes;
    }
    if (line.size)
        memmove(m->gdb.events.data, line.data, line.size);
    pfz_buf_truncate(&m->gdb.events, line.size);
}

static void await_resumption(machine *m)
{
    for (uint64_t before = m->gdb.resumptions;
         m->gdb.resumptions == before && !m->exited && !process_is_cancelled(m);)
        process_observe(m, WAIT_MS);
    m->heartbeat_at = m->advanced_at = m->watched_ms;
}

/* Addresses, so that it needs no symbols. A report passes several, and only the first one stops. */
static void print_script(const machine *m, pfz_buf *out)
{
    size_t count = m->kernel->function_count;
    pfz_buf_printf(out, "target remote %s/" DEBUGGER_SOCKET "\nset $first_stop = 0\n",
                   m->from->options.gdb->folder);
    for (size_t i = 0; i < count; i++)
        pfz_buf_printf(out, "break *%#" PRIx64 "\n%s", m->kernel->functions[i].start,
                       i ? "" : "set $first_stop = $bpnum\n");
    if (count)
        pfz_buf_puts(out,
                     "set $last_stop = $bpnum\ncommands $first_stop-$last_stop\n"
                     "delete $first_stop-$last_stop\necho The kernel begins a report.\\n\nend\n");
}

/* From the facts `section/MODULE/.text "0x…"`. A guest's text must not become a command of gdb's.
 */
static void print_sections(const machine *m, const char *module, pfz_buf *out)
{
    char *prefix = xprintf("section/%s/", module);
    pfz_lines lines = {machine_facts(m)};
    for (pfz_span line, name, digits; pfz_lines_next(&lines, &line);) {
        uint64_t address;
        if (!pfz_span_consume(&line, prefix) || !pfz_span_next_word(&line, &name) ||
            !pfz_span_cut(&line, 'x', &digits))
            continue;
        char *section = xspandup(name);
        digits = (pfz_span){line.data, PFZ_MIN(line.size, 16)};
        if (!section[strspn(section, "abcdefghijklmnopqrstuvwxyz.")] &&
            pfz_parse_digits(digits, 16, &address))
            pfz_buf_printf(out, " -s %s %#" PRIx64, section, address);
        free(section);
    }
    free(prefix);
}

/* gdb gets a copy of each, since the user's file may be compressed. */
static pfz_status add_modules(const machine *m, pfz_buf *script, pfz_error *error)
{
    const module_list *modules = &m->from->options.modules;
    pfz_status status = PFZ_OK;
    for (size_t i = 0; i < modules->count && status == PFZ_OK; i++) {
        const module_file *each = &modules->items[i];
        char *path = xprintf("%s/%s.ko", m->from->options.gdb->folder, each->name);
        status = file_replace(path, each->image.data, each->image.size, error);
        pfz_buf_printf(script, "with confirm off -- add-symbol-file \"%s\"", path);
        print_sections(m, each->name, script);
        pfz_buf_putc(script, '\n');
        free(path);
    }
    return status;
}

static void print_for_shell(const char *word, pfz_buf *out)
{
    bool is_plain =
        !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-")];
    pfz_buf_puts(out, is_plain ? " " : " '");
    for (; *word; word++)
        pfz_buf_append(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    pfz_buf_puts(out, is_plain ? "" : "'");
}

pfz_status debugger_await(machine *m, pfz_error *error)
{
    const debugger *gdb = m->from->options.gdb;
    pfz_buf script = {0}, command = {0};
    char *path = xprintf("%s/" SCRIPT_NAME, gdb->folder);
    print_script(m, &script);
    pfz_buf_puts(&command, m->from->arch == ARCH_NATIVE ? "gdb" : "gdb-multiarch");
    if (gdb->vmlinux)
        print_for_shell(gdb->vmlinux, &command);
    pfz_buf_puts(&command, " -x");
    print_for_shell(path, &command);
    pfz_status status = add_modules(m, &script, error);
    if (status == PFZ_OK)
        status = file_replace(path, script.data, script.size, error);
    if (status == PFZ_OK && !monitor_ask(m, "{'execute': 'qmp_capabilities'}", -1))
        status = pfz_fail(error, PFZ_ERR_IO, PFZ_NO_OFFSET, "QEMU's monitor does not answer");
    if (status == PFZ_OK) {
        m->gdb.is_watched = true;
        gdb->on_message("waiting for gdb; run this, and there 'continue': %s", command.data);
        await_resumption(m);
    }
    if (status == PFZ_OK && (m->exited || process_is_cancelled(m)))
        status = pfz_fail(error, PFZ_ERR_IO, PFZ_NO_OFFSET, "gdb did not let the guest run");
    pfz_buf_free(&script);
    pfz_buf_free(&command);
    free(path);
    return status;
}

void machine_stop_for_debugger(machine *m, const char *title)
{
    if (!m->gdb.is_watched || m->exited || m->log.has_report ||
        !monitor_ask(m, "{'execute': 'stop'}", -1))
        return;
    m->from->options.gdb->on_message("stopped, until gdb continues or quits, after: %s", title);
    await_resumption(m);
}
