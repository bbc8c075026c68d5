#include "base/cpuinfo.hpp"

#include <gtest/gtest.h>

namespace readbench {
namespace {

TEST(CpuInfo, GenerationsThatShareANameDiffer) {
  const auto cpu = parse_cpuinfo(
      "cpu family\t: 25\nmodel name\t: AMD EPYC\nmodel\t\t: 1\nflags\t\t: sse2 hypervisor avx2\n\n"
      "cpu family\t: 6\n");
  EXPECT_EQ(cpu.model, "AMD EPYC (family 25, model 1)");
  EXPECT_TRUE(cpu.virtual_machine);
  EXPECT_EQ(parse_cpuinfo("cpu family\t: 26\nmodel\t\t: 2\nmodel name\t: AMD EPYC").model,
            "AMD EPYC (family 26, model 2)");
}

TEST(CpuInfo, ArmGoesByImplementerAndPart) {
  const auto cpu = parse_cpuinfo("processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd4f\n");
  EXPECT_EQ(cpu.model, "implementer 0x41, part 0xd4f");
  EXPECT_FALSE(cpu.virtual_machine);
}

TEST(CpuInfo, AnUnknownCpuHasNoModel) { EXPECT_EQ(parse_cpuinfo("").model, ""); }

}  // namespace
}  // namespace readbench
