#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace irscope::test {

struct ProgramResult {
  int status = 0; ///< Negative if the program could not start, crashed or timed out.
  std::string out;
  std::string err;
};

ProgramResult runProgram(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                         std::string_view input = {});
ProgramResult runIrscope(const std::vector<std::string>& arguments, std::string_view input = {});
ProgramResult runIrscopeOpt(const std::vector<std::string>& arguments, std::string_view input = {});

} // namespace irscope::test
