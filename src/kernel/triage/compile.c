#include "kernel/triage/compile.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/process.h"
#include "common/prog/queue.h"
#include "lib/base/error.h"

#include <stdlib.h>

const char *compiler_for(arch_id arch)
{
    const char *compiler = arch == ARCH_NATIVE ? getenv("CC") : architectures[arch].compiler;
    return compiler && *compiler ? compiler : "cc";
}

pfz_status compile_file(arch_id arch, const char *path, pfz_buf *binary, pfz_error *error)
{
    char *scratch = folder_create_scratch(error);
    if (!scratch)
        return PFZ_ERR_IO;
    /* A name must not pass for an option, or for a file of options. */
    char *input = xprintf("%s%s", *path == '-' || *path == '@' ? "./" : "", path),
         *output = xprintf("%s/repro", scratch);
    const char *words[] = {compiler_for(arch),
                           "-static",
                           "-pthread",
                           "-w",
                           "-o",
                           output,
                           "-x",
                           "c",
                           input,
                           "-lm",
                           NULL};
    pfz_buf printed = {0};
    pfz_status status = process_capture((char *const *)words, &printed, error);
    if (status == PFZ_OK && file_read(output, QUEUE_BULK_BYTES, binary, NULL) != PFZ_OK) {
        pfz_buf_free(binary);
        status = pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                          "%s gave no executable of at most %u MiB", words[0],
                          (unsigned)QUEUE_BULK_BYTES >> 20);
    }
    folder_remove(scratch);
    pfz_buf_free(&printed);
    free(input);
    free(output);
    free(scratch);
    return status;
}

pfz_status compile_static(arch_id arch, const pfz_buf *source, pfz_buf *binary, pfz_error *error)
{
    char *scratch = folder_create_scratch(error);
    if (!scratch)
        return PFZ_ERR_IO;
    char *input = xprintf("%s/repro.c", scratch);
    pfz_status status = file_replace(input, source->data, source->size, error);
    if (status == PFZ_OK)
        status = compile_file(arch, input, binary, error);
    folder_remove(scratch);
    free(input);
    free(scratch);
    return status;
}
