#pragma once

#include "ir_model/support/JsonFields.h"

#include <llvm/Support/Errno.h>

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <string>

namespace irscope {

/// What the client and `irscope-opt --serve` say to each other; docs/running-passes.md lists the kinds.
struct Message {
  std::string kind;
  llvm::json::Object fields;
  std::string payload; ///< IR text, which travels outside the JSON so that it need not be escaped.

  std::string string(llvm::StringRef key) const { return fields.getString(key).value_or("").str(); }
  std::uint32_t number(llvm::StringRef key) const { return fields.getInteger(key).value_or(0); }
  bool flag(llvm::StringRef key) const { return fields.getBoolean(key).value_or(false); }
  /// A list, or any type with a `fromJSON`; default-constructed if the key is missing.
  template <typename Value>
  Value get(llvm::StringRef key) const {
    Value value{};
    llvm::json::Path::Root root;
    if (const llvm::json::Value* json = fields.get(key)) fromJSON(*json, value, root);
    return value;
  }
};

/// One end of a socket that carries messages. It does not own the socket and reads nothing ahead, so a forked process
/// may take a turn on it. One thread may send while another receives.
class Channel {
public:
  explicit Channel(int socket) : m_socket(socket) {}

  /// False if the other end has gone.
  bool send(llvm::StringRef kind, llvm::json::Object fields = {}, std::string_view payload = {}) const {
    fields["kind"] = kind;
    std::string head(sizeof(Sizes), '\0');
    llvm::raw_string_ostream(head) << llvm::json::Value(std::move(fields));
    const Sizes sizes{head.size() - sizeof(Sizes), payload.size()};
    std::memcpy(head.data(), sizes.data(), sizeof(Sizes));
    return write(head) && write(payload);
  }

  /// Waits for the next message; empty if the other end has gone.
  std::optional<Message> receive() const {
    Sizes sizes{};
    if (!read(reinterpret_cast<char*>(sizes.data()), sizeof(Sizes)) || std::max(sizes[0], sizes[1]) > maxPartSize)
      return std::nullopt;
    std::string head(sizes[0], '\0');
    Message message{.payload = std::string(sizes[1], '\0')};
    if (!read(head.data(), head.size()) || !read(message.payload.data(), message.payload.size())) return std::nullopt;
    std::optional<llvm::json::Value> json = llvm::expectedToOptional(llvm::json::parse(head));
    if (!json || !json->getAsObject()) return std::nullopt;
    message.fields = std::move(*json->getAsObject());
    message.kind = message.string("kind");
    return message;
  }

private:
  using Sizes = std::array<std::uint64_t, 2>; ///< Of the JSON and of the payload.
  static constexpr std::uint64_t maxPartSize = 0xfff00000;

  bool write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t sent = llvm::sys::RetryAfterSignal(-1, ::send, m_socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0) return false;
      bytes.remove_prefix(sent);
    }
    return true;
  }

  bool read(char* into, std::size_t size) const {
    for (std::size_t done = 0; done < size;) {
      const ssize_t received = llvm::sys::RetryAfterSignal(-1, ::recv, m_socket, into + done, size - done, 0);
      if (received <= 0) return false;
      done += received;
    }
    return true;
  }

  int m_socket;
};

} // namespace irscope
