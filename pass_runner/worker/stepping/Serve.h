#pragma once

namespace irscope {

/// `irscope-opt --serve`: does one job for the client, which is at the other end of standard input. Never returns.
[[noreturn]] void serve();

} // namespace irscope
