#include "pass_runner/client/process/Worker.h"

#include "ir_model/support/Installation.h"

namespace irscope {

llvm::Expected<std::unique_ptr<Worker>> Worker::start(llvm::StringRef kind, const Job& job, std::string_view input) {
  auto worker = std::make_unique<Worker>();
  if (llvm::Error error = ScratchFile::create().moveInto(worker->m_output)) return error;
  {
    auto sockets = connectedSockets();
    if (!sockets) return sockets.takeError();
    worker->m_socket = std::move(sockets->first);
    const int output = worker->m_output->descriptor();
    if (llvm::Error error =
            ChildProcess::start({programPath("irscope-opt"), "--serve"}, {sockets->second.number(), output, output})
                .moveInto(worker->m_process))
      return error;
  }
  // If the worker has died already, the first receive() finds out.
  worker->channel().send(kind, llvm::json::Object{{"job", job}}, input);
  return worker;
}

std::string Worker::takeOutput(std::optional<std::uint64_t> end) {
  const std::uint64_t until = std::max(m_outputTaken, end ? *end : m_output->size());
  return m_output->excerpt(std::exchange(m_outputTaken, until), until);
}

} // namespace irscope
