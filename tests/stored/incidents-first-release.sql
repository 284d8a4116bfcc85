-- A dump of what the first release stored. Beside it are the runbook, and what get_incident gave. Never edit them.
BEGIN TRANSACTION;
CREATE TABLE incident_events (
        incident_id TEXT NOT NULL,
        position INTEGER NOT NULL,
        format INTEGER NOT NULL,
        event TEXT NOT NULL,
        expires BIGINT,
        PRIMARY KEY (incident_id, position)
    );
INSERT INTO "incident_events" VALUES('96ac82f5e482a7f637bd80c30f9da0df',0,1,'{"id": "93ceabc07c05296c", "type": "incident_created", "at": "2027-01-02T13:58:48.307+00:00", "actor": "ops", "actor_id": "token:ops", "service": "alerts", "title": "Cache is cold in \u6771\u4eac", "alert": "CacheCold", "expires": null}',NULL);
INSERT INTO "incident_events" VALUES('5a2e925ef6e2283be3059a37e91fe44e',0,1,'{"id": "104243a72c7d5b55", "type": "incident_created", "at": "2027-01-02T13:58:48.365+00:00", "actor": "ops", "actor_id": "token:ops", "service": "alerts", "title": "Disk at 98%", "alert": "DiskFull", "expires": null}',NULL);
INSERT INTO "incident_events" VALUES('c19b06c3a6eb007d7f63cc664cf9c2d4',0,1,'{"id": "7755a76ea9b7ead2", "type": "incident_created", "at": "2027-01-02T13:58:48.388+00:00", "actor": "ops", "actor_id": "token:ops", "service": "alerts", "title": "It''s \"slow\"", "alert": null, "expires": null}',NULL);
INSERT INTO "incident_events" VALUES('96ac82f5e482a7f637bd80c30f9da0df',1,1,'{"id": "79b7d702c28118fc", "type": "remediation_proposed", "at": "2027-01-02T13:58:48.430+00:00", "actor": "ops", "actor_id": "token:ops", "remediation_id": "8f79e83103cb70d8", "citation": "alerts@b1b3fadf94ca#fix-1", "step": "warm-cache --r\u00e9gion all", "citation_status": "current"}',NULL);
INSERT INTO "incident_events" VALUES('96ac82f5e482a7f637bd80c30f9da0df',2,1,'{"id": "68218aa06be7b1db", "type": "remediation_proposed", "at": "2027-01-02T13:58:48.465+00:00", "actor": "sre", "actor_id": "token:sre", "remediation_id": "727367e8f520e39f", "citation": "alerts@b1b3fadf94ca#fix", "step": "Delete the old WAL files.", "citation_status": "current"}',NULL);
INSERT INTO "incident_events" VALUES('96ac82f5e482a7f637bd80c30f9da0df',3,1,'{"id": "588edd36e0a915e2", "type": "remediation_confirmed", "at": "2027-01-02T13:58:48.504+00:00", "actor": "sre", "actor_id": "token:sre", "remediation_id": "8f79e83103cb70d8", "citation": "alerts@b1b3fadf94ca#fix-1", "step": "warm-cache --r\u00e9gion all"}',NULL);
INSERT INTO "incident_events" VALUES('96ac82f5e482a7f637bd80c30f9da0df',4,1,'{"id": "6bfcaeac20263866", "type": "incident_resolved", "at": "2027-01-02T13:58:48.527+00:00", "actor": "ops", "actor_id": "token:ops", "summary": "Warmed the cache.\n\nThe disk was a red herring."}',NULL);
INSERT INTO "incident_events" VALUES('5a2e925ef6e2283be3059a37e91fe44e',1,1,'{"id": "297bb3c43e213e16", "type": "remediation_proposed", "at": "2027-01-02T13:58:48.546+00:00", "actor": "ops", "actor_id": "token:ops", "remediation_id": "2fd95e918061498e", "citation": "alerts@b1b3fadf94ca#fix", "step": "Delete the old WAL files.", "citation_status": "current"}',NULL);
CREATE INDEX incident_events_expiry ON incident_events (expires) WHERE expires IS NOT NULL;
COMMIT;
