SELECT CASE
  WHEN count(*) = 0 AND EXISTS (FROM runs WHERE broken_answers(run_id, setup_id))
    THEN 'the answers of every measured run are broken, so their speed counts for nothing'
  WHEN count(*) = 0 THEN 'no run has a measured point; add some with perfdb run or perfdb import'
  ELSE 'no setup holds its SLO at any measured load, or every run is tagged baseline=exclude' END
FROM points
