# shellcheck shell=bash
eval "$(readbench completion bash)"
