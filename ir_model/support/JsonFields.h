#pragma once

#include <llvm/Support/JSON.h>

#include <span>

namespace irscope {

/// A JSON string from text that may not be valid UTF-8.
inline llvm::json::Value jsonText(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

/// Reads the fields of a JSON object, noting on a path the first that is missing or of the wrong type.
class JsonFields {
public:
  JsonFields(const llvm::json::Value& value, llvm::json::Path path)
      : m_mapper(value, path), m_path(path), m_isValid(m_mapper) {}

  explicit operator bool() const { return m_isValid; }

  template <typename T>
  JsonFields& read(llvm::StringLiteral key, T& out) {
    m_isValid = m_isValid && m_mapper.map(key, out);
    return *this;
  }
  /// For 32-bit numbers and the ids made of them.
  template <typename T>
  JsonFields& readIndex(llvm::StringLiteral key, T& out) {
    std::uint64_t wide = 0;
    if (read(key, wide) && wide > 0xffffffff) reject(key);
    out = static_cast<T>(wide);
    return *this;
  }
  /// `names` has the name of each value of the enum, in order.
  template <typename Enum>
  JsonFields& readEnum(llvm::StringLiteral key, std::span<const std::string_view> names, Enum& out) {
    std::string name;
    read(key, name);
    const auto found = std::ranges::find(names, name);
    if (found != names.end())
      out = static_cast<Enum>(found - names.begin());
    else if (m_isValid)
      reject(key);
    return *this;
  }

private:
  void reject(llvm::StringLiteral key) {
    m_path.field(key).report("unexpected value");
    m_isValid = false;
  }

  llvm::json::ObjectMapper m_mapper;
  llvm::json::Path m_path;
  bool m_isValid;
};

template <typename Enum>
llvm::json::Value jsonEnum(std::span<const std::string_view> names, Enum value) {
  return llvm::StringRef(names[static_cast<std::size_t>(value)]);
}

} // namespace irscope
