-- A search keeps its draft in a new form, so those that are under way start again from their requests.
INSERT INTO tasks (job, step, owner, cost, due)
SELECT job, -1, owner, MAX(cost), MIN(due) FROM tasks WHERE step <> -1 GROUP BY job, owner;
DELETE FROM tasks WHERE step <> -1;
DELETE FROM blobs WHERE parent IN (SELECT id FROM jobs WHERE state = 'open');
UPDATE jobs SET done = 0, total = 1 WHERE state = 'open';
