WITH wanted AS (SELECT lower(replace(ltrim($flag, '-'), '_', '-')) AS flag),
known AS (SELECT DISTINCT unnest(map_keys(flags)) AS name FROM points)
SELECT CASE
  WHEN count(*) = 0 AND EXISTS (FROM runs WHERE broken_answers(run_id, setup_id))
    THEN 'the answers of every measured run are broken, so their speed counts for nothing'
  WHEN count(*) = 0 THEN 'no run has a measured point; add some with perfdb run or perfdb import'
  WHEN (SELECT flag IN (FROM known) OR flag IN ('tp', 'dp', 'pp', 'quantization')
      OR flag SIMILAR TO '(tensor|data|pipeline)-parallel-size' FROM wanted)
    THEN 'no two setups with the same workload differ in ' || $flag || ' alone; to see what else differs: perfdb compare A B'
  WHEN count(flags) = 0 THEN 'no run has its flags recorded; add them with: perfdb tag REF launch_cmd=COMMAND'
  ELSE 'no run has the flag ' || $flag || coalesce('; the nearest is ' ||
    (SELECT arg_min(name, levenshtein(name, flag)) FROM known, wanted WHERE levenshtein(name, flag) <= length(flag) / 2), '') END
FROM points
