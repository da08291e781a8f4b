#pragma once

#include <optional>

namespace irscope {

/// Runs the subcommand, --help or --version that the arguments ask for, and returns the exit status. Empty if they ask
/// for the window.
std::optional<int> runCommandLine(int& argc, char** argv);

} // namespace irscope
