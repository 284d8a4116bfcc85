-- A dump of what version 0.2.0 stored. Never edit it.
BEGIN TRANSACTION;
CREATE TABLE incident_events (
        incident_id TEXT NOT NULL,
        position INTEGER NOT NULL,
        format INTEGER NOT NULL,
        event TEXT NOT NULL,
        expires BIGINT,
        PRIMARY KEY (incident_id, position)
    );
INSERT INTO "incident_events" VALUES('0e1e7dd8c9ac1b47fbf01a5aa4a51b3e',0,1,'{"id": "7e0e2b8d518a0a59", "type": "incident_created", "at": "2027-01-04T15:14:55.239+00:00", "actor": "ops", "actor_id": "token:ops", "service": "db", "title": "Down", "alert": null, "expires": null}',NULL);
INSERT INTO "incident_events" VALUES('0e1e7dd8c9ac1b47fbf01a5aa4a51b3e',1,1,'{"id": "aaa9cfca0876bc8e", "type": "remediation_proposed", "at": "2027-01-04T15:14:55.249+00:00", "actor": "ops", "actor_id": "token:ops", "remediation_id": "26cdc3eaf6be68c1", "citation": "db@c247c1d3347c#restart", "step": "Restart the pool.", "citation_status": "current", "file_services": []}',NULL);
INSERT INTO "incident_events" VALUES('0e1e7dd8c9ac1b47fbf01a5aa4a51b3e',2,1,'{"id": "6b3cc72e5fc33209", "type": "remediation_proposed", "at": "2027-01-04T15:14:55.252+00:00", "actor": "ops", "actor_id": "token:ops", "remediation_id": "6d8e7a9286d7cadc", "citation": "db@c247c1d3347c#restart", "step": "poolctl restart orders --wait", "citation_status": "current", "file_services": []}',NULL);
INSERT INTO "incident_events" VALUES('0e1e7dd8c9ac1b47fbf01a5aa4a51b3e',3,1,'{"id": "1d93b509bfd2556c", "type": "remediation_proposed", "at": "2027-01-04T15:14:55.277+00:00", "actor": "ops", "actor_id": "token:ops", "remediation_id": "f080f81eb8d39ca7", "citation": "db?file=parts/drain.md@326339ee882b", "step": "poolctl drain --all", "citation_status": "current", "file_services": []}',NULL);
INSERT INTO "incident_events" VALUES('0e1e7dd8c9ac1b47fbf01a5aa4a51b3e',4,1,'{"id": "b9be8521e7f5f929", "type": "remediation_confirmed", "at": "2027-01-04T15:14:55.279+00:00", "actor": "ops", "actor_id": "token:ops", "remediation_id": "6d8e7a9286d7cadc", "citation": "db@c247c1d3347c#restart", "step": "poolctl restart orders --wait"}',NULL);
INSERT INTO "incident_events" VALUES('0e1e7dd8c9ac1b47fbf01a5aa4a51b3e',5,1,'{"id": "0987dd52cca0d3d1", "type": "incident_resolved", "at": "2027-01-04T15:14:55.280+00:00", "actor": "ops", "actor_id": "token:ops", "summary": "Restarted; caf\u00e9 is back."}',NULL);
INSERT INTO "incident_events" VALUES('f2860dc13fbf602028c048390166bc7b',0,1,'{"id": "103115d498ee10dc", "type": "incident_created", "at": "2027-01-04T15:14:55.281+00:00", "actor": "ops", "actor_id": "token:ops", "service": "db", "title": "Slow again", "alert": "PoolSlow", "expires": null}',NULL);
INSERT INTO "incident_events" VALUES('f2860dc13fbf602028c048390166bc7b',1,1,'{"id": "a8e491dc26e0444c", "type": "remediation_proposed", "at": "2027-01-04T15:14:55.283+00:00", "actor": "ops", "actor_id": "token:ops", "remediation_id": "674553959423bd57", "citation": "db@c247c1d3347c#restart", "step": "Restart the pool.", "citation_status": "current", "file_services": []}',NULL);
CREATE INDEX incident_events_expiry ON incident_events (expires) WHERE expires IS NOT NULL;
COMMIT;
