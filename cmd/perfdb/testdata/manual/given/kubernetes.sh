# A cluster with one vLLM pod behind a Service, a folder for the bucket, and the release's program.
export PERFDB_REMOTE=$HOME/bucket
ln -s "$(command -v perfdb)" perfdb
mkdir -p ~/cluster/{pods,services}
touch ~/cluster/services/llm
cat >~/cluster/pods/app=vllm <<'END'
{"apiVersion": "v1", "kind": "List", "items": [{
  "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "vllm-0"}, "status": {"phase": "Running"},
  "spec": {"containers": [{
    "name": "vllm", "image": "vllm/vllm-openai:v0.10.2", "args": ["Qwen/Qwen3-8B", "--max-num-seqs", "128"],
    "resources": {"limits": {"nvidia.com/gpu": "1"}}}]}}]}
END
vllm serve Qwen/Qwen3-8B --max-num-seqs 128 &
until curl -sf localhost:8000/health; do sleep 0.1; done
