#pragma once

#include "pass_runner/client/process/Worker.h"
#include "pass_runner/client/runs/Run.h"
#include "pass_runner/client/runs/TextStore.h"

namespace irscope {

/// Learns which op came from which by doing a run over again in a second worker, with tags for locations. So the run
/// itself is never touched, and it pays nothing unless somebody asks. Any thread but the GUI's may call it.
class LineageReplay {
public:
  /// The links of a step that the run has done. Empty if the replay does not arrive at the same numbers of ops.
  std::vector<ObservedLink> links(const Run& run, std::int64_t jobStep, std::uint32_t opsBefore,
                                  std::uint32_t opsAfter);

private:
  /// The pass can have touched `countBefore` ops from `first` on, and left `countAfter` in their place.
  struct Observed {
    std::uint32_t first = 0;
    std::uint32_t countBefore = 0;
    std::uint32_t countAfter = 0;
    std::uint32_t opsAfter = 0;
    BlobFile::Blob pairs;
  };

  llvm::Error replayUpTo(const Run& run, std::int64_t jobStep);

  std::mutex m_mutex;
  std::unique_ptr<Worker> m_worker;
  bool m_hasEnded = false;
  BlobFile m_blobs;
  std::vector<Observed> m_steps; ///< From the run's first own step.
};

} // namespace irscope
