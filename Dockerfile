# docker build -t quell .
# docker run --rm --gpus all -v quell-cache:/cache -v "$PWD":/data quell ffmpeg -i noisy.mkv -vf quell clean.mkv
FROM debian:12

COPY . /quell
RUN /quell/tools/setup && meson install -C /quell/build/core && rm -rf /quell /var/lib/apt/lists/*

# NVIDIA's container toolkit brings the driver's library, but not the file that registers it.
RUN mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video

# Compiled kernels outlive the container here.
RUN mkdir -m 1777 /cache
ENV CUDA_CACHE_PATH=/cache/nvidia POCL_CACHE_DIR=/cache/pocl
VOLUME /cache

WORKDIR /data
ENTRYPOINT ["quell"]
