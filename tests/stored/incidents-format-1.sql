-- Format 1, as the gateway writes it. Never edit this: every later release must open it.
BEGIN TRANSACTION;
CREATE TABLE incident_events (
        incident_id TEXT NOT NULL,
        position INTEGER NOT NULL,
        format INTEGER NOT NULL,
        event TEXT NOT NULL,
        expires BIGINT,
        PRIMARY KEY (incident_id, position)
    );
INSERT INTO "incident_events" VALUES('55fa3a1b4a5cc9c997483873e061df28',0,1,'{"id": "85752e5fc8461fa8", "type": "incident_created", "at": "2027-01-02T09:56:22.883+00:00", "actor": "ops", "actor_id": "token:ops", "service": "db", "title": "Down", "alert": null, "expires": null}',NULL);
INSERT INTO "incident_events" VALUES('55fa3a1b4a5cc9c997483873e061df28',1,1,'{"id": "6d02992ed6e991f7", "type": "remediation_proposed", "at": "2027-01-02T09:56:22.896+00:00", "actor": "ops", "actor_id": "token:ops", "remediation_id": "c2dd88d220391414", "citation": "db@5935d23f2a55#fix", "step": "Restart the pool.", "citation_status": "current"}',NULL);
INSERT INTO "incident_events" VALUES('55fa3a1b4a5cc9c997483873e061df28',2,1,'{"id": "92fe99dd4366493d", "type": "remediation_confirmed", "at": "2027-01-02T09:56:22.897+00:00", "actor": "ops", "actor_id": "token:ops", "remediation_id": "c2dd88d220391414", "citation": "db@5935d23f2a55#fix", "step": "Restart the pool."}',NULL);
INSERT INTO "incident_events" VALUES('55fa3a1b4a5cc9c997483873e061df28',3,1,'{"id": "5106591d6f09374d", "type": "incident_resolved", "at": "2027-01-02T09:56:22.899+00:00", "actor": "ops", "actor_id": "token:ops", "summary": "Fixed."}',NULL);
CREATE INDEX incident_events_expiry ON incident_events (expires) WHERE expires IS NOT NULL;
COMMIT;
