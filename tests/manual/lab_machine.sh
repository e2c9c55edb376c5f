#!/usr/bin/env bash
# The page on --this-kernel. All of it runs inside a guest, which is the lab machine.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/../guest/guest.sh"
# shellcheck source=tests/manual/manual.sh
source "$SOURCE_DIR/tests/manual/manual.sh"
# shellcheck source=scripts/lib/guest.sh
source "$SOURCE_DIR/scripts/lib/guest.sh"
need busybox cpio

{
    cat <<'SCRIPT'
sudo() {
    "$@" >>/out/printed 2>&1
    echo "$2 $?" >>/out/codes
}
# What a crash leaves.
mkdir -p perfuzz-out/journal
printf 'perfuzz-program 1\nt0 sync open event=e0 attr type=SOFTWARE config=DUMMY\n' >perfuzz-out/journal/000000000001.prog
SCRIPT
    shortened "$(blocks docs/lab-machine.md sh)"
} | guest_run guest "$KERNEL" 500 "$PERFUZZ" || fail "the guest failed: $(tail -n 30 guest/console)"
[[ $(xargs <guest/out/codes) =~ ^doctor\ 0\ fuzz\ [01]\ repro\ 0$ ]] || fail "$(cat guest/out/{codes,printed})"
expect_text guest/out/printed '(this kernel)'
