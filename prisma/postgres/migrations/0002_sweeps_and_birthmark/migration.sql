-- AlterTable
ALTER TABLE "Worker" ADD COLUMN     "sweptAt" DOUBLE PRECISION NOT NULL DEFAULT 0;

-- It holds its own object id. A dump keeps the value and not the id, which is how a restore is noticed.
CREATE SEQUENCE birthmark;
SELECT setval('birthmark', 'birthmark'::regclass::oid::bigint);
