-- compare(name_a, name_b) gives the changes of `perfdb compare name_a name_b` for every metric,
-- without intervals and verdicts. internal/judge chooses runs, pairs points and averages alike.
{{define "compare"}}
CREATE MACRO IF NOT EXISTS compare(name_a, name_b) AS TABLE
WITH sides AS (
  SELECT side, CASE WHEN wanted IN (SELECT name FROM results) THEN wanted
    ELSE error('compare takes the names of runs, and none is named ' || wanted) END AS wanted
  FROM (VALUES ('a', name_a), ('b', name_b)) AS given(side, wanted)),

-- Excluded runs stand only for a name that has no others.
counted AS (
  SELECT *, coalesce(lower(trim(tags['baseline'])) = 'exclude', false) AS is_excluded
  FROM results WHERE name IN (name_a, name_b)
  QUALIFY is_excluded = bool_and(is_excluded) OVER (PARTITION BY name)),

-- Where a name holds setups side by side, only the command can pair like with like.
named AS (
  SELECT side, counted.* FROM sides JOIN counted ON counted.name = wanted
  WHERE CASE WHEN wanted NOT IN (
      SELECT name FROM counted WHERE status NOT IN ('failed', 'interrupted') GROUP BY name
      HAVING count(DISTINCT (engine, model, gpu_name(gpu), gpu_count)) > 1) THEN true
    ELSE error(wanted || ' has runs on several engines, models or GPUs; use perfdb compare') END),

-- Each name's runs that have the setup of its newest. A reference's newest is one that served.
newest AS (
  FROM named
  QUALIFY setup_id = first_value(setup_id) OVER (
    PARTITION BY side ORDER BY side = 'a' AND status IN ('failed', 'interrupted'),
      started_at DESC NULLS LAST, run_id DESC)),

-- Runs with broken answers stand only for a side that has no others.
chosen AS (FROM newest QUALIFY {{template "is_sound"}} = bool_or({{template "is_sound"}}) OVER (PARTITION BY side)),

-- A point works if any run of the reference did, or any repeat of the candidate's newest run.
shapes AS (
  SELECT side, workload_id, phase, api, dataset, input_tokens, output_tokens, concurrency, rate,
    coalesce(list_sort(map_entries(workload_options)), []) AS options,
    status = 'ok' OR side = 'a' AND bool_or(status = 'ok') OVER (PARTITION BY side, workload_id) AS works
  FROM chosen WHERE status IS DISTINCT FROM 'interrupted'
  QUALIFY row_number() OVER (
    PARTITION BY side, workload_id ORDER BY started_at DESC NULLS LAST, run_id DESC, status = 'ok' DESC) = 1),

loose AS (FROM shapes QUALIFY count(*) OVER (PARTITION BY workload_id) = 1),

-- Workloads that differ only by what one side does not know, lengths within 5%, or the dataset.
near AS (
  SELECT a.workload_id AS a_id, b.workload_id AS b_id,
    (a.phase IS DISTINCT FROM b.phase)::INT + (a.api IS DISTINCT FROM b.api)::INT
      + (a.dataset IS DISTINCT FROM b.dataset)::INT
      + {{template "length_gap" "input_tokens"}} + {{template "length_gap" "output_tokens"}}
      + CASE WHEN (coalesce(a.concurrency, a.rate) IS NULL) = (coalesce(b.concurrency, b.rate) IS NULL)
          THEN 0 ELSE 2 END AS cost
  FROM loose a, loose b
  WHERE a.side = 'a' AND b.side = 'b'
    AND coalesce(a.phase = b.phase, true) AND coalesce(a.api = b.api, true)
    AND (coalesce(a.dataset = b.dataset, true)
      OR a.input_tokens + a.output_tokens + b.input_tokens + b.output_tokens IS NOT NULL)
    AND (a.input_tokens + b.input_tokens IS NULL OR {{template "length_gap" "input_tokens"}} <= 0.05)
    AND (a.output_tokens + b.output_tokens IS NULL OR {{template "length_gap" "output_tokens"}} <= 0.05)
    AND (coalesce(a.concurrency, a.rate) IS NULL OR coalesce(b.concurrency, b.rate) IS NULL
      OR a.concurrency IS NOT DISTINCT FROM b.concurrency AND a.rate IS NOT DISTINCT FROM b.rate)
    AND (a.options = b.options OR a.dataset IS DISTINCT FROM b.dataset
      AND [o FOR o IN a.options IF o.key NOT LIKE 'dataset%'] = [o FOR o IN b.options IF o.key NOT LIKE 'dataset%'])),

-- Each workload's single closest. Near pairs can number the square of the points, and a window would hold them all.
closest AS (
  SELECT arg_min(near.a_id, cost) AS a_closest, arg_min(near.b_id, cost) AS b_closest FROM near
  GROUP BY GROUPING SETS (a_id, b_id)
  HAVING min(cost, 2)[1] IS DISTINCT FROM min(cost, 2)[2]),

-- Equal workloads pair, and so do near ones that are each other's closest.
pairs AS (
  SELECT workload_id AS a_id, workload_id AS b_id FROM shapes GROUP BY workload_id HAVING count(*) = 2
  UNION ALL
  SELECT a_closest, b_closest FROM closest GROUP BY ALL HAVING count(*) = 2),

launches AS (
  SELECT side, workload_id, metric, {{template "average" "value"}} AS value
  FROM (UNPIVOT (FROM chosen WHERE status = 'ok') ON {{names .Columns}} INTO NAME metric VALUE value)
  GROUP BY side, workload_id, metric, coalesce(launch_id, concat_ws('/', run_id, point, "repeat"))),

centers AS (
  SELECT side, workload_id, metric, {{template "average" "value"}} AS value, count(*) AS n
  FROM launches SEMI JOIN (FROM shapes WHERE works) USING (side, workload_id)
  GROUP BY side, workload_id, metric)

SELECT w.workload_id, w.phase, w.input_tokens, w.output_tokens, w.concurrency, w.rate, a.metric,
  a.value AS reference, b.value AS candidate, 100 * (b.value / nullif(a.value, 0) - 1) AS change_pct,
  a.n AS n_reference, b.n AS n_candidate
FROM pairs
JOIN shapes w ON w.side = 'a' AND w.workload_id = a_id
JOIN centers a ON a.side = 'a' AND a.workload_id = a_id
JOIN centers b ON b.side = 'b' AND b.workload_id = b_id AND b.metric = a.metric
ORDER BY w.phase DESC, w.input_tokens, w.output_tokens, w.concurrency, w.rate, w.workload_id,
  list_position([{{range .Columns}}{{quote .Name}}, {{end}}], a.metric)
{{end}}

-- The geometric mean; with a zero among the values, the arithmetic one.
{{define "average"}}CASE WHEN min({{.}}) > 0 THEN exp(avg(ln(greatest({{.}}, 1e-300)))) ELSE avg({{.}}) END{{end}}

-- How far apart two lengths are, as a share of the longer: 1 where only one is known.
{{define "length_gap" -}}
coalesce(abs(a.{{.}} - b.{{.}}) / greatest(a.{{.}}, b.{{.}}, 1), (a.{{.}} IS DISTINCT FROM b.{{.}})::INT)
{{- end}}
