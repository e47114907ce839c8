# macOS on Apple silicon, with Zig's C compiler from the project's .venv.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(zig ${CMAKE_CURRENT_LIST_DIR}/../../.venv/bin/python -m ziglang)
set(CMAKE_C_COMPILER ${zig} cc --target=aarch64-macos)
set(CMAKE_AR llvm-ar CACHE FILEPATH "")
set(CMAKE_RANLIB llvm-ranlib CACHE FILEPATH "")
