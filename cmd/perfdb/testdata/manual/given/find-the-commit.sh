# A repository of eight commits, of which the sixth limits the batch, and a script that serves one.
export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com
git init -q -b main ~/vllm
commit() {
  echo "$1" >~/vllm/batch
  git -C ~/vllm add batch
  git -C ~/vllm commit -q --allow-empty -m "$2"
}
commit 32 'Release 0.35.0'
git -C ~/vllm tag v0.35.0
commit 32 'Mend a typo'
commit 32 'Add a model'
commit 32 'Update the docs'
commit 32 'Rename a metric'
commit 8 'Rework the scheduler'
commit 8 'Add a parser'
commit 8 'Tidy the logs'

cat >serve-at <<'END'
#!/usr/bin/env bash
exec vllm serve "${@:2}" --max-num-seqs "$(git -C ~/vllm show "$1:batch")"
END
chmod +x serve-at
