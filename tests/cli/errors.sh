#!/usr/bin/env bash
# Wrong usage, and what can go wrong before a guest runs: the message and the exit code.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
export PERFUZZ_ACCEL=tcg

# fails CODE MESSAGE ARGUMENT...
fails() {
    expect_exit "$1" "$PERFUZZ" "${@:3}"
    expect_text stderr "$2"
}

fails 2 'give either --kernel IMAGE or' fuzz
fails 2 'did you mean --kernel?' fuzz --kernal x
fails 2 'did you mean fuzz?' fuz
fails 2 '--jobs takes a whole number from 1' fuzz --kernel x --jobs 0
fails 2 'give --kernel BASE --against PATCHED' compare --against x
fails 2 'name a program' repro --kernel x

fails 125 'missing: No such file' fuzz --kernel missing
fails 125 'not a Linux kernel image' fuzz --kernel "$PERFUZZ"
fails 125 'not a regular file' fuzz --kernel .
[[ ! -e perfuzz-out ]] || fail "a run that could not start left a campaign"

fake_image image
fails 125 'apt install qemu-system-x86' fuzz --kernel image --qemu no-such-qemu
cat >qemu <<'SCRIPT'
#!/bin/sh
echo "$@" >arguments
echo 'Kernel panic - not syncing: VFS: Unable to mount root fs'
SCRIPT
chmod +x qemu
fails 125 CONFIG_BLK_DEV_INITRD fuzz --kernel image --qemu ./qemu --append 'a=b,c'
expect_text perfuzz-out/boot-failure.log 'Unable to mount'
expect_text arguments '-nic none'
expect_text arguments 'tcg,thread=single'
expect_text arguments '+sse4.2'
expect_no_text arguments '-cx16'
expect_text arguments ' a=b,c '
for forbidden in -drive -virtfs -fsdev -netdev; do expect_no_text arguments "$forbidden"; done

printf 'perfuzz-program 1\nt0 sync opn\n' >bad.prog
fails 125 'bad.prog: line 2: unknown operation' repro bad.prog --kernel image --qemu ./qemu
cp bad.prog perfuzz-out/corpus/
fails 125 'bad.prog: line 2: unknown operation' fuzz --kernel image --qemu ./qemu
mkdir empty
fails 125 'holds no *.prog file' repro empty --kernel image --qemu ./qemu
fails 1 --gcov cover perfuzz-out

while read -r command; do
    # shellcheck disable=SC2086 # a command may be two words
    expect_exit 0 "$PERFUZZ" $command --help
    expect_text stdout "perfuzz $command "
done < <("$PERFUZZ" --help | sed -n 's/^  \([a-z ]*[a-z]\)  .*/\1/p')

fails 2 'did you mean --version?' --verison
fails 2 'did you mean --help?' fuzz --hlep
fails 2 'did you mean --runs?' repro --rnus 1
fails 2 'did you mean data dump?' dump x
fails 2 'did you mean nobody?' fuzz --kernel x --user nobdy
fails 2 'did you mean pid?' data dump --fields pdi x
fails 2 'did you mean SAMPLE?' data dump --type PERF_RECORD_SAMPEL x
fails 2 'count-exact, ' fuzz --kernel x --no-check nonsense
fails 2 'or all' fuzz --kernel x --no-check nonsense
fails 1 'did you mean TID?' attr encode <<<'sample_type=IP|TDI'
fails 1 'join names with |' attr encode <<<'sample_type=IP,TID'
expect_exit 0 "$PERFUZZ" help data dump
expect_text stdout 'Usage: perfuzz data dump'
expect_exit 0 "$PERFUZZ" prog print - <<<$'perfuzz-program 1\nt0 sync ioctl event=e0 request=PERF_EVENT_IOC_RESET'
expect_text stdout request=RESET
fails 2 'did you mean text?' attr gen --format txet
fails 2 'did you mean corpus?' path corpsu
fails 1 'did you mean CALLCHAIN?' attr encode <<<'sample_type=IP|CALLCHAN'
fails 1 'did you mean ENABLE?' prog print - <<<$'perfuzz-program 1\nt0 sync ioctl event=e0 request=ENABEL'

expect_exit 125 "$PERFUZZ" doctor --qemu no-such-qemu
expect_text stdout '-> to run any guest: apt install qemu-system-'
expect_exit 125 "$PERFUZZ" doctor --kernel image --qemu ./qemu
expect_text stdout 'blocked boot               image: the kernel died while booting'
