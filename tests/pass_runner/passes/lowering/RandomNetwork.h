#pragma once

#include <string>

namespace irscope::test {

/// A function of `ops` random operations on small matrices: products, windows, reductions, padding, slices, reshapes,
/// masks and gathers. Every value that nothing else uses is returned.
std::string randomNetwork(unsigned seed, int ops);

} // namespace irscope::test
