#pragma once

#include "pass_runner/client/process/ChildProcess.h"
#include "pass_runner/client/process/ScratchFile.h"
#include "pass_runner/protocol/Channel.h"
#include "pass_runner/protocol/Job.h"

namespace irscope {

/// One `irscope-opt --serve`.
class Worker {
public:
  /// `kind` is "run" or "verify". Blocks until the worker has taken the input.
  static llvm::Expected<std::unique_ptr<Worker>> start(llvm::StringRef kind, const Job& job, std::string_view input);

  Channel channel() const { return Channel(m_socket.number()); }
  ChildProcess& process() { return *m_process; }
  /// What the worker has printed since the last call, up to `end` or else up to now.
  std::string takeOutput(std::optional<std::uint64_t> end = std::nullopt);

private:
  Descriptor m_socket;
  std::unique_ptr<ScratchFile> m_output;
  std::uint64_t m_outputTaken = 0;
  std::unique_ptr<ChildProcess> m_process;
};

} // namespace irscope
