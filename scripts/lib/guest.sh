# shellcheck shell=bash
# Runs a shell script in a QEMU guest like perfuzz's own: emulated, with no network card, no disk and
# no host folder. This is how other fuzzers, and `perfuzz --this-kernel`, are run without risk.
# It needs qemu-system-x86, busybox-static and cpio.

# guest_add_program ROOT PATH: copies a program and its libraries into a guest's root.
guest_add_program() {
    local library
    install -D "$2" "$1/bin/${2##*/}"
    for library in $(ldd "$2" 2>/dev/null | grep -o '/[^ ]*'); do
        install -D "$library" "$1$library"
    done
}

# guest_run FOLDER KERNEL SECONDS [PROGRAM...] <SCRIPT
# The console goes to FOLDER/console. What the script leaves in /out is unpacked into FOLDER/out.
# $GUEST_APPEND is more for the kernel's command line. GUEST_THREADS=multi runs its CPUs at the same time.
guest_run() {
    local folder=$1 kernel=$2 seconds=$3 program
    local root=$folder/root
    shift 3
    mkdir -p "$root"/{proc,sys,dev,tmp,out} "$folder/out"
    for program in "$(command -v busybox)" "$@"; do
        guest_add_program "$root" "$program"
    done
    cat >"$root/script"
    cat >"$root/init" <<'INIT'
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
exec </dev/null >/dev/console 2>&1
mount -t debugfs debugfs /sys/kernel/debug
mount -t tracefs tracefs /sys/kernel/tracing
cd /tmp
sh /script
stty -F /dev/ttyS1 raw -echo
tar -c -C /out . | gzip >/dev/ttyS1
reboot -f
INIT
    chmod 755 "$root" "$root/init"
    (cd "$root" && find . | cpio -o -H newc -R 0:0 --quiet) >"$folder/initramfs"
    (cd "$folder" && exec timeout --foreground -s KILL "$seconds" qemu-system-x86_64 -nodefaults \
        -no-user-config -no-reboot -nic none -display none -accel "tcg,thread=${GUEST_THREADS:-single}" -smp 2 -m 1024 \
        -cpu qemu64,+popcnt,+ssse3,+sse4.1,+sse4.2 -kernel /dev/fd/3 -initrd initramfs -serial file:console \
        -serial file:out.tar.gz -append "console=ttyS0 oops=panic panic=-1 nokaslr mitigations=off rcupdate.rcu_expedited=1 \
clearcpuid=141 no_timer_check tsc=reliable init_on_alloc=0 cgroup_disable=memory audit=0 ${GUEST_APPEND:-}") 3<"$kernel" </dev/null &&
        tar -xzf "$folder/out.tar.gz" -C "$folder/out" --no-same-owner
}

# guest_run_trinity FOLDER KERNEL SECONDS: leaves any gcov counters in FOLDER/out. Trinity's counts go to
# the console, as it would buffer them for a file and lose them when it is killed.
guest_run_trinity() {
    # As root trinity waits 10 s before it starts, which is not counted against it.
    guest_run "$1" "$2" $(($3 + 180)) "$(command -v trinity)" <<SCRIPT
trinity --dangerous -q -c perf_event_open -C 2 &
sleep $(($3 + 10))
killall -KILL trinity trinity-main trinity-c0 trinity-c1
mkdir -p /out/gcov/1
for file in \$(find /sys/kernel/debug/gcov -path '*/kernel/events/*.gcda'); do
    cat \$file >/out/gcov/1/\${file##*/}
    folder=\${file#/sys/kernel/debug/gcov}
    echo \${folder%/kernel/events/*} >/out/gcov/1/build-folder.txt
done
SCRIPT
}
