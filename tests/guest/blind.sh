#!/usr/bin/env bash
# A run that could not see the kernel, or did not test what was asked, never passes.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/guest.sh"

# QEMU's monitor freezes the guest, which then looks like a kernel that hangs without a word. The
# silence is too short to be reported by the end of --time.
mkfifo monitor.in monitor.out
printf '#!/bin/sh\nexec qemu-system-x86_64 -monitor pipe:monitor "$@"\n' >qemu
chmod +x qemu
fuzz --qemu ./qemu --time 10 --silence 12 --out hang --no-minimize >log 2>&1 &
eventually has_run hang 1
echo stop >monitor.in
wait $! && fail "a hung kernel passed: $(cat log)"
expect_equal $? 1
expect_json hang/summary.json '.findings[0].title == "the machine fell silent"'

cat >qemu <<'SCRIPT'
#!/usr/bin/env bash
exec qemu-system-x86_64 "${@/#stdio/null}"
SCRIPT
expect_exit 125 fuzz --qemu ./qemu --out mute --time 1
expect_text stderr CONFIG_SERIAL_8250_CONSOLE

# 'quiet' does no harm, nor does a bad file in the corpus. An ordinary user may open no kprobe.
mkdir -p narrow/corpus && echo nonsense >narrow/corpus/bad.prog
expect_exit 125 fuzz --out narrow --time 1 --append quiet --user nobody --focus kprobe
expect_text stderr 'skipped: narrow/corpus/bad.prog: line 1'
expect_text stderr 'the focus was not tested'
