#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <string>

// Most of a real model is weights in hex, which passes seldom touch. Where the worker prints weights that the input
// holds, it writes "\0offset,size\0" instead, so that they are not sent, compressed and stored at every step.
namespace irscope {

/// Finds the weights of the input, which must outlive it.
class WeightIndex {
public:
  explicit WeightIndex(llvm::StringRef input) : m_input(input) {
    for (std::size_t at = find("\"0x", 0); at != llvm::StringRef::npos;) {
      const std::size_t end = std::min(input.find('"', at + 1), input.size());
      if (end - at >= minSize) m_ends.try_emplace(input.take_front(end).take_back(keySize), end);
      at = find("\"0x", end);
    }
  }

  /// Appends the bytes to the text, or a reference to them.
  void append(std::string& text, llvm::StringRef bytes) const {
    const std::size_t end = bytes.size() < minSize ? 0 : m_ends.lookup(bytes.take_back(keySize));
    if (end > 0 && m_input.take_front(end).ends_with(bytes))
      text += '\0' + std::to_string(end - bytes.size()) + ',' + std::to_string(bytes.size()) + '\0';
    else
      text += bytes;
  }

private:
  static constexpr std::size_t minSize = 1024;
  static constexpr std::size_t keySize = 128;

  std::size_t find(std::string_view part, std::size_t from) const { return std::string_view(m_input).find(part, from); }

  llvm::StringRef m_input;
  llvm::StringMap<std::size_t> m_ends; ///< By their last bytes, because a resource starts with its alignment.
};

/// Puts the weights of the input back in place of the references.
inline std::string withWeights(std::string text, llvm::StringRef input) {
  llvm::SmallVector<llvm::StringRef> pieces;
  llvm::StringRef(text).split(pieces, '\0');
  if (pieces.size() == 1) return text;
  for (std::size_t index = 1; index < pieces.size(); index += 2) {
    const auto [offsetText, sizeText] = pieces[index].split(',');
    std::size_t offset = 0, size = 0;
    if (llvm::to_integer(offsetText, offset) && llvm::to_integer(sizeText, size))
      pieces[index] = input.substr(offset, size);
  }
  return llvm::join(pieces, "");
}

} // namespace irscope
