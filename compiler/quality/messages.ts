// What the shared procedures say of broken rules. They count rows, and never quote one.
import { sql, type Sql } from "../sql";

/** Among the findings. Null for one that is of no rule. */
const ON_FAIL = sql`GET(:about['checks'], code)::VARCHAR`;

export const LETS_LOAD_GO_ON = sql`COALESCE(${ON_FAIL} <> 'fail', FALSE)`;

export const RULE_WARNING = sql`
  ELSE IFF(${ON_FAIL} = 'warn', code || some_rows || ' break this rule'
    || COALESCE('. The first is applied ' || earliest, '') || '. Set its onFail to keep such rows out.', NULL)`;

/** Sets `reason` and `problem` if a rule has failed the load. `found` is a table of the findings. */
export function blameRules(found: Sql): Sql {
  return sql`
    IF (reason IS NULL AND about['checks'] IS NOT NULL) THEN
      SELECT MIN(code),
        NULLIF(LISTAGG(code || ' in ' || amount || ' row(s) of ' || :about['source']::VARCHAR || ', applied '
          || COALESCE(earliest, 'null') || IFF(latest > earliest, ' to ' || latest, ''), '; ')
          WITHIN GROUP (ORDER BY code), '') || '. ' || IFF(:about['kappa'] IS NULL,
            'Mend the rows, or', 'A stream shows rows as they landed, so')
          || ' give the check onFail: quarantine to load the others.'
      INTO :reason, :problem
      FROM ${found}
      WHERE ${ON_FAIL} = 'fail';
    END IF;`;
}

/** `into` opens an insert into the reconciliation, up to the values that follow the stamp. */
export function countRules(into: Sql): Sql {
  return sql`
    IF (about['checks'] IS NOT NULL AND findings IS NOT NULL) THEN
      ${into}
        key, :staged, COALESCE(GET(:findings, key)[0]::INTEGER, 0), value::VARCHAR <> 'fail' OR GET(:findings, key) IS NULL
      FROM TABLE(FLATTEN(INPUT => :about['checks']));
    END IF;`;
}
