#pragma once

#include <iconv.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

// Undoes what terminals, Windows and CI servers do to text. Every line stays on its line.
namespace irscope {

/// Turns text that starts with a byte-order mark into UTF-8 without one, a block at a time.
class Transcoder {
public:
  /// Null if the text has no such mark.
  static std::unique_ptr<Transcoder> forTextStartingWith(std::string_view bytes);
  Transcoder(const char* encoding, std::size_t unitSize)
      : m_converter(::iconv_open("UTF-8", encoding), ::iconv_close), m_unitSize(unitSize) {}

  /// Valid until the next call.
  std::string_view convert(std::string_view bytes);

private:
  std::unique_ptr<void, int (*)(iconv_t)> m_converter;
  std::size_t m_unitSize;
  std::string m_input; ///< Starts with what was left of a character that the last block cut.
  std::string m_output;
  bool m_atStart = true;
};

/// Removes carriage returns before line feeds, terminal escapes, no-break spaces, and timestamps at the start of lines.
class LineCleaner {
public:
  /// Takes whole lines. Empty if they are clean already; otherwise valid until the next call.
  std::optional<std::string_view> clean(std::string_view lines);

private:
  bool looksTimestamped(std::string_view lines);

  std::string m_output;
  std::size_t m_linesProbed = 0;
  bool m_hasTimestamps = false;
};

} // namespace irscope
