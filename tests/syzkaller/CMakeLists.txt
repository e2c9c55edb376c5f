pfz_test(importing USES syzkaller)
pfz_script_test(command core)
pfz_script_test(shared_files tools)
