/* During a stream's capture, CUDA refuses every thread a wait for the whole GPU, and spoils the
 * capture too. So each capture shares this lock, and whoever waits in that way holds it alone. */
#pragma once

#include <mutex>
#include <shared_mutex>

extern std::shared_mutex capture_lock;
