#include "ir_model/workspace/StoredLog.h"

#include "ir_model/input/Open.h"
#include "ir_model/support/Failure.h"
#include "ir_model/support/JsonFields.h"

#include <llvm/Support/xxhash.h>

#include <filesystem>
#include <fstream>

namespace irscope {
namespace {

namespace fs = std::filesystem;
namespace json = llvm::json;

struct StoredFile {
  std::string path;
  std::uint64_t size = 0;
  std::string hash;
  bool embedded = false;
};

bool fromJSON(const json::Value& value, StoredFile& out, json::Path path) {
  return bool(JsonFields(value, path)
                  .read("path", out.path)
                  .read("size", out.size)
                  .read("hash", out.hash)
                  .read("embedded", out.embedded));
}

/// Hashes a file, and copies it into `zip` if there is one. It is read, not mapped, as a compiler may be writing it.
llvm::Expected<StoredFile> scan(const std::string& path, ZipWriter* zip, const std::stop_token& stop) {
  std::error_code ignored;
  std::ifstream stream;
  if (fs::is_regular_file(path, ignored)) stream.open(path, std::ios::binary);
  if (!stream.is_open()) return failure("cannot read {0}", path);
  StoredFile file{.path = fs::absolute(path, ignored), .embedded = zip != nullptr};
  std::string block(1 << 20, '\0');
  std::string blockHashes;
  while (stream.read(block.data(), std::ssize(block)).gcount() > 0) {
    if (stop.stop_requested()) return failure("saving was cancelled");
    const llvm::StringRef bytes(block.data(), stream.gcount());
    file.size += bytes.size();
    blockHashes += llvm::utohexstr(llvm::xxh3_64bits(bytes), true, 16);
    if (auto error = zip ? zip->append(bytes) : llvm::Error::success()) return error;
  }
  if (stream.bad()) return failure("cannot read {0}", path);
  file.hash = llvm::utohexstr(llvm::xxh3_64bits(blockHashes), true, 16);
  return file;
}

llvm::Expected<json::Value> storeFile(const std::string& path, const char* entry, bool embed, ZipWriter& zip,
                                      const std::stop_token& stop) {
  std::error_code ignored;
  embed = embed || fs::file_size(path, ignored) <= maxEmbeddedLogSize;
  if (auto error = embed ? zip.startEntry(entry) : llvm::Error::success()) return error;
  auto file = scan(path, embed ? &zip : nullptr, stop);
  if (!file) return file.takeError();
  return json::Object{{"path", jsonText(file->path)}, {"size", file->size}, {"hash", file->hash}, {"embedded", embed}};
}

llvm::Expected<std::string> findUnchanged(const StoredFile& wanted, const std::string& workspacePath) {
  bool exists = false;
  for (const fs::path& path :
       {fs::path(wanted.path), fs::path(workspacePath).parent_path() / fs::path(wanted.path).filename()}) {
    const auto found = llvm::expectedToOptional(scan(path, nullptr, {}));
    if (found && found->size == wanted.size && found->hash == wanted.hash) return path;
    exists = exists || found;
  }
  return failure("{0} refers to {1}, which {2}; put the original there or beside the workspace", workspacePath,
                 wanted.path, exists ? "has changed since it was saved" : "is missing");
}

/// Holds unpacked files for as long as the trace that was read from them.
class UnpackedLog {
public:
  ~UnpackedLog() {
    std::error_code ignored;
    if (!m_folder.empty()) fs::remove_all(m_folder.c_str(), ignored);
  }

  llvm::Expected<std::string> unpack(const StoredFile& file, const char* entry, const ZipReader& zip) {
    if (m_folder.empty()) {
      if (const auto error = llvm::sys::fs::createUniqueDirectory("irscope", m_folder))
        return failure("cannot make a temporary folder: {0}", error.message());
      if (const auto error = llvm::sys::fs::setPermissions(m_folder, llvm::sys::fs::owner_all))
        return llvm::errorCodeToError(error);
    }
    // Only the last part of the stored path is used, so the file cannot land outside the folder.
    const fs::path path = fs::path(m_folder.c_str()) / entry / fs::path(file.path).filename();
    std::error_code ignored;
    fs::create_directory(path.parent_path(), ignored);
    std::ofstream stream(path, std::ios::binary);
    const auto write = [&](std::string_view piece) -> llvm::Error {
      if (stream.write(piece.data(), std::ssize(piece)).flush()) return llvm::Error::success();
      return failure("cannot unpack the log to {0}: {1}", path.string(), std::strerror(errno));
    };
    if (auto error = zip.read(entry, write)) return error;
    if (fs::file_size(path, ignored) != file.size)
      return failure("the workspace is damaged: its {0} is cut short", entry);
    return path;
  }

  TracePtr trace;

private:
  llvm::SmallString<128> m_folder;
};

} // namespace

llvm::Expected<json::Value> storeLog(const LogSource& log, ZipWriter& zip, const std::stop_token& stop) {
  json::Object index;
  for (const auto& [entry, path] : {std::pair("log", log.path), std::pair("input", log.inputPath)}) {
    if (path.empty()) continue;
    auto stored = storeFile(path, entry, log.embed, zip, stop);
    if (!stored) return stored.takeError();
    index[entry] = std::move(*stored);
  }
  return index;
}

llvm::Error restoreLog(const json::Value& index, const ZipReader& zip, const std::string& workspacePath,
                       Workspace& workspace) {
  StoredFile logFile;
  std::optional<StoredFile> inputFile;
  json::Path::Root root("log");
  if (!JsonFields(index, root).read("log", logFile).read("input", inputFile))
    return failure("{0} is damaged: {1}", workspacePath, llvm::toString(root.getError()));

  const auto unpacked = std::make_shared<UnpackedLog>();
  const auto locate = [&](const StoredFile& file, const char* entry) {
    return file.embedded ? unpacked->unpack(file, entry, zip) : findUnchanged(file, workspacePath);
  };
  LogSource log{.embed = logFile.embedded};
  if (auto error = locate(logFile, "log").moveInto(log.path)) return error;
  if (auto error = inputFile ? locate(*inputFile, "input").moveInto(log.inputPath) : llvm::Error::success())
    return error;
  if (auto error = openTrace(log.path, {.inputPath = log.inputPath}).moveInto(unpacked->trace)) return error;
  workspace.trace = TracePtr(unpacked, unpacked->trace.get());
  workspace.log = std::move(log);
  return llvm::Error::success();
}

} // namespace irscope
