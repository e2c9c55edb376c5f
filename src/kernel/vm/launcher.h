/* Starts executors: each in a QEMU guest of its own, or on this kernel. */
#ifndef PFZ_VM_LAUNCHER_H
#define PFZ_VM_LAUNCHER_H

#include "kernel/check/check.h"
#include "kernel/check/ignore.h"
#include "kernel/vm/arch.h"
#include "kernel/vm/debugger.h"
#include "kernel/vm/module.h"
#include "lib/base/text.h"

#include <stdatomic.h>
#include <sys/types.h>

/* The executor's executable. */
pfz_span executor_image(arch_id arch);

/* Appends a cpio archive whose /init is the given program. */
void initramfs_build(pfz_span init, const module_list *modules, pfz_buf *archive);

/* Fails, saying what the file is instead, unless QEMU can boot it. */
pfz_status kernel_image_check(pfz_span image, arch_id *arch, pfz_error *error);

typedef enum accel {
    ACCEL_AUTO,
    ACCEL_KVM,
    ACCEL_TCG,
    ACCEL_TCG_MULTI
} accel;

/* In the order of accel, and then NULL. */
extern const char *const accel_names[];

typedef struct machine_options {
    const char *kernel; /* NULL for this kernel */
    const char *append;
    module_list modules;
    const debugger *gdb; /* may be NULL */
    const char *qemu;    /* NULL for that of the kernel's architecture */
    accel accel;
    uint64_t cpus, memory_mb;
    uint32_t uid;
    int32_t paranoid;
    uint64_t stuck_ms;          /* one operation may take this long */
    uint64_t silence_ms;        /* the kernel may make no progress for this long */
    bool expects_reboots;       /* so even the first boot is worth a snapshot */
    uint32_t skipped_checks;    /* bit N: the ABI check N */
    uint32_t other_release;     /* as in check_setup */
    const ignore_list *ignore;  /* may be NULL */
    const _Atomic bool *cancel; /* acts like Ctrl-C when set; may be NULL */
    record_visitor *on_record;  /* may be NULL */
    void *record_context;
    const char *wanted_formats, *wanted_functions; /* see prog/queue.h; may be NULL */
} machine_options;

/* One serves any number of machines and threads. */
typedef struct launcher {
    machine_options options;
    arch_id arch;
    uint64_t tsc_khz;    /* of an emulated x86 guest, or 0 */
    _Atomic accel accel; /* never ACCEL_AUTO; may fall back from KVM */
    /* Files in memory: nothing is left on disk, and a rebuilt image changes no running test. */
    int kernel_fd, executor_fd; /* for a guest, the executor is inside an initramfs */
} launcher;

typedef struct launched {
    pid_t pid;
    int console;     /* a guest's serial port, or /dev/kmsg */
    int diagnostics; /* what QEMU itself says */
    int monitor;     /* QMP */
} launched;

/* Checks the image and finds QEMU. */
launcher *launcher_open(const machine_options *options, pfz_error *error);
/* One with options of its own, and the very same image. */
launcher *launcher_clone(const launcher *from);
void launcher_close(launcher *from);

/* The process ends when the calling thread does, however that happens. A guest takes its state from
 * `stream`, unless that is -1. */
pfz_status launcher_start(const launcher *from, accel how, int queue_fd, int stream,
                          launched *process, pfz_error *error);

#endif
