#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "base/log.hpp"
#include "cl/opencl.hpp"

namespace quell {

/// What kernels are shaped by.
struct Traits {
    std::string name;
    bool gpu;
    bool nvidia; ///< NVIDIA's own driver, whose compiler takes inline PTX.
    size_t local_bytes;
    size_t max_group_size;
    size_t max_buffer_bytes;
    size_t memory_bytes;
    size_t max_width, max_height;
};

/// Preprocessor definitions for a program. Values are numbers only, so no text can reach a kernel's source.
class Defines {
public:
    Defines &set(const char *name, long value);
    /// A comma-separated list of exact float constants.
    Defines &set(const char *name, std::span<const float> values);
    /// For each item. Only NVIDIA's compiler knows the option.
    Defines &limit_nvidia_registers(int count);

    [[nodiscard]] const std::string &options() const { return options_; }

private:
    std::string options_;
};

/// A context with a queue on one device. Copies share both, and the programs built so far.
class Device {
public:
    explicit Device(const quell_device_params &params);

    /// A copy for one filter: with a queue of its own unless the caller's was borrowed, and its own count of memory.
    [[nodiscard]] Device for_filter() const;

    [[nodiscard]] const cl::Context &context() const { return context_; }
    [[nodiscard]] const cl::CommandQueue &queue() const { return queue_; }
    [[nodiscard]] const Traits &traits() const { return traits_; }
    [[nodiscard]] const Log &log() const { return log_; }
    [[nodiscard]] size_t allocated_bytes() const { return allocated_bytes_; }

    /// `purpose` completes "... of device memory for".
    cl::Buffer allocate(size_t bytes, const char *purpose, const void *contents = nullptr);

    template <typename T>
    cl::Buffer table(const std::vector<T> &entries) {
        return allocate(entries.size() * sizeof(T), "a table", entries.data());
    }

    /// Compiles the concatenated sources. Drivers cache the result on disk.
    [[nodiscard]] cl::Program build(std::initializer_list<std::string_view> sources, const Defines &defines) const;

    /// Enqueues a kernel. `items` is rounded up to whole work-groups.
    void launch(const cl::Kernel &kernel, const cl::NDRange &items, const cl::NDRange &group) const;

private:
    struct Programs {
        std::mutex mutex;
        std::map<std::string, cl::Program> by_options_and_source;
    };

    Log log_;
    cl::Device device_;
    cl::Context context_;
    cl::CommandQueue queue_;
    bool borrowed_queue_;
    Traits traits_;
    size_t allocated_bytes_ = 0;
    std::shared_ptr<Programs> programs_ = std::make_shared<Programs>();
};

/// Sets consecutive arguments from `first` on, and returns the index after them.
template <typename... Values>
cl_uint set_arguments(cl::Kernel &kernel, cl_uint first, const Values &...values) {
    (kernel.setArg(first++, values), ...);
    return first;
}

} // namespace quell
