#!/usr/bin/env bash
# The pages on kernels in guests. They run in a made-up kernel tree, whose build copies a ready image.
# shellcheck source=tests/guest/guest.sh
source "$(dirname "$0")/../guest/guest.sh"
# shellcheck source=tests/manual/manual.sh
source "$SOURCE_DIR/tests/manual/manual.sh"
need git gcov qemu-system-aarch64
[[ -f ${PERFUZZ_COVERAGE_KERNEL:-} && -f ${PERFUZZ_TEST_PMU_KERNEL:-} && -f ${PERFUZZ_ARM64_KERNEL:-} ]] ||
    skip "the test kernels are not named; scripts/test --all builds them"

use_built_command
PATH=$SOURCE_DIR/tests/support:$PATH
mkdir -p scripts arch/x86/boot base patched
ln -s "$SOURCE_DIR/scripts/slurm-campaign" scripts
stand_in scripts/fetch-kernel <<<"exec '$SOURCE_DIR/scripts/fetch-kernel' \"\$@\""
stand_in scripts/build-kernel <<'SCRIPT'
case $* in
*--test-pmu*) echo "$PERFUZZ_TEST_PMU_KERNEL" ;;
*--module*) echo "$PERFUZZ_EXAMPLE_MODULE" ;;
*) echo "$PERFUZZ_COVERAGE_KERNEL" ;;
esac
SCRIPT
# Only the stock kernel has SysRq, so the finding's panic stands for a bug of that one.
stand_in bin/make <<'SCRIPT'
if grep -q bug core.c; then image=$PERFUZZ_STOCK_KERNEL; else image=$PERFUZZ_COVERAGE_KERNEL; fi
cp "$image" arch/x86/boot/bzImage
SCRIPT
git() {
    command git -c user.name=test -c user.email=test@example.org "$@"
}
git init -q .
for change in base harmless bug later; do
    echo "$change" >>core.c
    git add core.c && git commit -qm "$change" && git tag "$change"
done
git tag BASE base && git tag v6.12 base
for image in arch/x86/boot/bzImage {base,patched}/bzImage; do cp "$PERFUZZ_COVERAGE_KERNEL" "$image"; done
cp "$KERNEL" bzImage

run_page docs/fuzz-kernel.md
rm -r perfuzz-out
run_page docs/coverage.md
expect_text coverage.html perf_event_alloc
run_page docs/hardware.md
rm -r perfuzz-out
run_page docs/drivers.md
expect_text stdout 'in example_event_init ('
expect_text perfuzz-out/findings/*/repro.c '"example"'
rm -r perfuzz-out
grep -v fail_nth "$SOURCE_DIR/corpus/seeds/syzkaller/every-kind" >repro.syz
echo 'int main(void) { return 0; }' >repro.c
run_page docs/other-reproducers.md
run_page docs/compare.md
run_page docs/slurm.md
expect_json merged/summary.json '.campaigns == 2 and .opens_ok > 0'
# guest.regression replays all of the corpus, and here a few programs stand for it.
mkdir -p few/bin few/bin/share/corpus/kernel
cp "$PERFUZZ" few/bin
cp "$SOURCE_DIR"/corpus/kernel/dummy*.prog few/bin/share/corpus/kernel
cp "$KNOWN_BUGS" few/bin/share
PATH=$SCRATCH/few/bin:$PATH run_page docs/ci.md
expect_text perfuzz.ktap 'ok 1 '

rm -r perfuzz-out
mkdir -p perfuzz-out/findings
cp -r "$SOURCE_DIR"/corpus/version-1/findings/panic-* perfuzz-out/findings/NAME
run_page docs/findings.md
expect_text printed "$(git rev-parse bug) is the first bad commit"
run_page docs/security.md
