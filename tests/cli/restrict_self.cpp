// restrict_self WHAT PROGRAM ARGS...: gives up something, as a container would, and then runs the program.
// WHAT is `numa` (mbind, move_pages and the memory policies), `affinity` or `thp`.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <string_view>
#include <vector>

namespace {

bool deny(const std::vector<unsigned>& calls) {
  std::vector<sock_filter> filter{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const unsigned call : calls) {
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM));
  }
  filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 126;
  const std::string_view what = argv[1];
  const bool restricted = what == "thp" ? prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0
                          : what == "affinity"
                              ? deny({SYS_sched_setaffinity})
                              : deny({SYS_mbind, SYS_move_pages, SYS_get_mempolicy, SYS_set_mempolicy});
  if (restricted) execv(argv[2], argv + 2);
  return 126;
}
