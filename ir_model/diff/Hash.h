#pragma once

#include <llvm/Support/xxhash.h>

#include <cstdint>
#include <string_view>

namespace irscope {

using Hash = std::uint64_t;

inline Hash hashOf(std::string_view text) { return llvm::xxh3_64bits(llvm::StringRef(text)); }

/// Depends on the order of its arguments.
inline Hash mix(Hash first, Hash second) {
  const auto product = static_cast<__uint128_t>(first ^ 0x9e3779b97f4a7c15) * (second ^ 0xd1b54a32d192ed03);
  return static_cast<Hash>(product) ^ static_cast<Hash>(product >> 64);
}

/// A hash as a key of llvm::DenseMap, which keeps the two largest values for itself.
inline Hash asKey(Hash hash) { return hash >> 1; }

} // namespace irscope
