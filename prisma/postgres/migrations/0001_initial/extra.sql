-- Which runs' RunText holds each three characters. Every search reads the index's pending list, so that is kept short.
CREATE TABLE "RunSearch" ("runNo" BIGINT PRIMARY KEY, "trigrams" tsvector NOT NULL);
CREATE INDEX "RunSearch_trigrams_idx" ON "RunSearch" USING gin ("trigrams") WITH (gin_pending_list_limit = 256);

-- Stored JSON in a form whose fields can be read, or null if it is damaged. No field of a value can be read if any
-- of its strings has a NUL or half a surrogate pair, so those become U+FFFD.
CREATE FUNCTION readable_json(stored text) RETURNS json LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
  IF strpos(stored, E'\\u') = 0 THEN RETURN stored::json; END IF;
  RETURN regexp_replace(stored, $r$(?<!\\)((?:\\\\)*)\\u(?:0000|d[89a-f]..)$r$, $r$\1\\ufffd$r$, 'g')::json;
EXCEPTION WHEN data_exception OR statement_too_complex THEN
  RETURN NULL;
END $$;
