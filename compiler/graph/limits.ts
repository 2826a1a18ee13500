// https://docs.snowflake.com/en/sql-reference/sql/create-task

/** In one graph, with its root and its finalizer. */
export const MOST_TASKS = 1000;

/** The most predecessors, and the most children, of one task. */
export const MOST_NEIGHBOURS = 100;
