-- Which runs' RunText holds each three characters. It keeps no text and no positions, so a match is only a candidate.
CREATE VIRTUAL TABLE "RunSearch" USING fts5("text", content = '', detail = none, columnsize = 0, tokenize = 'trigram case_sensitive 1');
INSERT INTO "RunSearch" ("RunSearch", "rank") VALUES ('pgsz', 1000);
CREATE VIRTUAL TABLE "RunSearchTerm" USING fts5vocab("RunSearch", instance);
