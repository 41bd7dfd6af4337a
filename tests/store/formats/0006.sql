BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0006');
CREATE TABLE alignments (
	version INTEGER NOT NULL, 
	record JSON NOT NULL, 
	CONSTRAINT pk_alignments PRIMARY KEY (version), 
	CONSTRAINT fk_alignments_version FOREIGN KEY(version) REFERENCES judge_versions (id) ON DELETE CASCADE
);
INSERT INTO "alignments" VALUES(4,'{"aligned_at": 1798742733.2834716, "train_rows": 14, "contenders": [{"name": "plain", "score": 0.5, "failed": 0}, {"name": "examples", "score": 0.5, "failed": 0}, {"name": "examples + guidelines", "score": 0.5, "failed": 0}], "tested": {"15": "1", "1": "1", "9": "1", "12": "1", "8": "1", "11": "1", "14": "1", "10": "1", "5": "1", "4": "1", "16": "1", "13": "1", "19": "1", "3": "1"}, "tested_before": {"15": "1", "1": "1", "9": "1", "12": "1", "8": "1", "11": "1", "14": "1", "10": "1", "5": "1", "4": "1", "16": "1", "13": "1", "19": "1", "3": "1"}, "before": {"18": "1", "7": "1", "6": "1", "2": "1", "20": "1", "17": "1"}, "constant": null, "distilled": ["Because."], "written": [], "takeover": ""}');
CREATE TABLE audit_rows (
	audit INTEGER NOT NULL, 
	"row" INTEGER NOT NULL, 
	CONSTRAINT pk_audit_rows PRIMARY KEY (audit, "row"), 
	CONSTRAINT fk_audit_rows_audit FOREIGN KEY(audit) REFERENCES audits (id) ON DELETE CASCADE, 
	CONSTRAINT fk_audit_rows_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE
);
INSERT INTO "audit_rows" VALUES(1,21);
CREATE TABLE audits (
	id INTEGER NOT NULL, 
	rater INTEGER NOT NULL, 
	since DOUBLE NOT NULL, 
	created_at DOUBLE NOT NULL, 
	CONSTRAINT pk_audits PRIMARY KEY (id), 
	CONSTRAINT fk_audits_rater FOREIGN KEY(rater) REFERENCES raters (id) ON DELETE CASCADE
);
INSERT INTO "audits" VALUES(1,5,0.0,1.79874273326252365114e+09);
CREATE TABLE batched (
	id INTEGER NOT NULL, 
	batch TEXT NOT NULL, 
	request INTEGER NOT NULL, 
	"row" INTEGER NOT NULL, 
	repeat INTEGER NOT NULL, 
	swapped BOOLEAN NOT NULL, 
	digest TEXT NOT NULL, 
	worst DOUBLE NOT NULL, 
	CONSTRAINT pk_batched PRIMARY KEY (id), 
	CONSTRAINT fk_batched_batch FOREIGN KEY(batch) REFERENCES batches (id) ON DELETE CASCADE, 
	CONSTRAINT fk_batched_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE
);
CREATE TABLE batches (
	id TEXT NOT NULL, 
	version INTEGER, 
	state JSON NOT NULL, 
	stop_asked BOOLEAN NOT NULL, 
	note TEXT, 
	CONSTRAINT pk_batches PRIMARY KEY (id), 
	CONSTRAINT fk_batches_version FOREIGN KEY(version) REFERENCES judge_versions (id) ON DELETE SET NULL
);
CREATE TABLE calls (
	id INTEGER NOT NULL, 
	version INTEGER, 
	"row" INTEGER, 
	digest TEXT, 
	repeat INTEGER NOT NULL, 
	swapped BOOLEAN NOT NULL, 
	current BOOLEAN NOT NULL, 
	status TEXT NOT NULL, 
	method TEXT, 
	run TEXT, 
	prompt_tokens INTEGER, 
	completion_tokens INTEGER, 
	cost DOUBLE, 
	seconds DOUBLE, 
	created_at DOUBLE NOT NULL, 
	answers JSON NOT NULL, 
	error TEXT, 
	reason TEXT, 
	raw TEXT, probabilities JSON, model TEXT, cached_tokens INTEGER, saved DOUBLE, rate DOUBLE, 
	CONSTRAINT pk_calls PRIMARY KEY (id), 
	CONSTRAINT fk_calls_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE, 
	CONSTRAINT fk_calls_version FOREIGN KEY(version) REFERENCES judge_versions (id) ON DELETE CASCADE
);
INSERT INTO "calls" VALUES(1,2,11,NULL,0,0,1,'success','structured','run_20261231_184524_16e161cb',100,10,NULL,4.4138586999997642124e-01,1.79874273240009808537e+09,'{"1": "1", "2": "[]", "3": "1.0", "4": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "verdict": "good", "flaws": {"rude": false, "wrong": false, "long": false}, "quality": 1, "note": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(2,3,11,NULL,0,0,1,'success','structured','run_20261231_184532_2ec56050',100,10,NULL,4.71748520003529847599e-02,1.79874273295014810557e+09,'{"1": "1", "2": "[]", "3": "1.0", "4": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "verdict": "good", "flaws": {"rude": false, "wrong": false, "long": false}, "quality": 1, "note": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(3,3,19,NULL,0,0,1,'success','structured','run_20261231_184532_2ec56050',100,10,NULL,5.60341440004776814021e-02,1.79874273295308423044e+09,'{"1": "1", "2": "[]", "3": "1.0", "4": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "verdict": "good", "flaws": {"rude": false, "wrong": false, "long": false}, "quality": 1, "note": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(4,3,11,NULL,1,0,1,'success','structured','run_20261231_184532_2ec56050',100,10,NULL,3.82968630001414567232e-02,1.79874273302450037002e+09,'{"1": "1", "2": "[]", "3": "1.0", "4": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "verdict": "good", "flaws": {"rude": false, "wrong": false, "long": false}, "quality": 1, "note": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(5,3,19,NULL,1,0,1,'success','structured','run_20261231_184532_2ec56050',100,10,NULL,3.14159340005062404088e-02,1.79874273304045915597e+09,'{"1": "1", "2": "[]", "3": "1.0", "4": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "verdict": "good", "flaws": {"rude": false, "wrong": false, "long": false}, "quality": 1, "note": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(6,3,22,NULL,0,0,1,'success','structured','run_20261231_184533_03779808',100,10,NULL,3.29234959999666898511e-02,1.79874273315062355995e+09,'{"1": "1", "2": "[]", "3": "1.0", "4": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "verdict": "good", "flaws": {"rude": false, "wrong": false, "long": false}, "quality": 1, "note": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(7,3,21,NULL,0,0,1,'success','structured','run_20261231_184533_03779808',100,10,NULL,5.69367830003102426417e-02,1.79874273314800953863e+09,'{"1": "1", "2": "[]", "3": "1.0", "4": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "verdict": "good", "flaws": {"rude": false, "wrong": false, "long": false}, "quality": 1, "note": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(8,NULL,NULL,'6449bb11a37d2ce186c16ed38ff6b9ffe7abd145f0f1e4873396929409e316ce',0,0,1,'success','structured',NULL,100,10,NULL,1.02158709000832459423e-01,1.79874273536226892472e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(9,NULL,NULL,'d93ee78de366fa3996957f15c4d5c328a4b738d93d45c1fff901f7925afd9082',0,0,1,'success','structured',NULL,100,10,NULL,1.32299998000235063955e-01,1.79874273536337399488e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(10,NULL,NULL,'7928effa65a21c911a63f44b332f1d71737f8a6587f91235e55372d0ecf74def',0,0,1,'success','structured',NULL,100,10,NULL,1.93853271000079985242e-01,1.79874273536398744579e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(11,NULL,NULL,'c80cfa5e8c1c39556464f636a15b58e17d3358155df9b7eecdb8b1cf739072ca',0,0,1,'success','structured',NULL,100,10,NULL,1.69507961999443068634e-01,1798742735.39551,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(12,NULL,NULL,'88ea0c5ca1c10c8c3e8c2ad11fdeba06879ed482d177c9e3e9ae74be55d6a9d5',0,0,1,'success','structured',NULL,100,10,NULL,1.94085136000467173289e-01,1.79874273538808274273e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(13,NULL,NULL,'c083fe73d872847a38974d28183834093c376feb41f62dd4cb1c6a96b2f78d99',0,0,1,'success','structured',NULL,100,10,NULL,1.97106631000679044518e-01,1.79874273538991379735e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(14,NULL,NULL,'45a55c64ccdc7596a90665c62f2f7edbcb8ddb58caa3d285a45592c74275454a',0,0,1,'success','structured',NULL,100,10,NULL,2.13781092000317585188e-01,1.79874273538916444777e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(15,NULL,NULL,'d19d4a71cf2d66341679f8df878b1a8735e3a7628989d5eb47b9c9e8927a576e',0,0,1,'success','structured',NULL,100,10,NULL,2.45231891000003088265e-01,1.79874273536453461652e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(16,NULL,NULL,'0423d84731ee8d1315bb0b6a1db32a0b0633f89a9f8e77a3a4aac70fd1d31d45',0,0,1,'success','structured',NULL,100,10,NULL,1.71405234000303607899e-01,1.79874273539619302752e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(17,NULL,NULL,'2c3e84c059fac97c1bd23b4b3b1b75804a8c4f4e790f1fa1b66379c654dd4c12',0,0,1,'success','structured',NULL,100,10,NULL,1.75959137999598169699e-01,1.79874273539621543885e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(18,NULL,NULL,'a7b2708b498ccfc8934f791d0d2978fb1a9f5e33f9e7989dda4508129223fed0',0,0,1,'success','structured',NULL,100,10,NULL,1.62202958999841939657e-01,1.79874273539624261863e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(19,NULL,NULL,'35b2f2934233058d27495085133d9d807367720f4d348e17fa16bdf127b76da0',0,0,1,'success','structured',NULL,100,10,NULL,1.56896467000478878617e-01,1.79874273539625573158e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(20,NULL,NULL,'cd78e5e3fe9d4370df0f9f2a2dc473c1fd6891ea37cd2ddffc0a5b1e0ba6adf0',0,0,1,'success','structured',NULL,100,10,NULL,4.40568039994104765355e-02,1.79874273567960596084e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(21,NULL,NULL,'5321e1179d6a980be70c0fcf940dc7971a509c3d92673764b0686d5d24b2eabd',0,0,1,'success','structured',NULL,100,10,NULL,4.61135750001631095074e-02,1.79874273568637967112e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(22,NULL,NULL,'5acbafc9dc844b19985a2dcec1cc5f63e9e62c760434394747fd1d7dd5dfaf6b',0,0,1,'success','structured',NULL,100,10,NULL,1.35306565000064438208e-01,1.7987427359397568702e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(23,NULL,NULL,'23aeb6aa44830d50a5b3d98e2903370771ec1f1c066cc0ec59b5f66bcc3d67cb',0,0,1,'success','structured',NULL,100,10,NULL,1.23395339000126114115e-01,1.79874273596729183193e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(24,NULL,NULL,'fa90685ba679a3465ccc3392157f72b4647f851a8b52956077f0354e440897c2',0,0,1,'success','structured',NULL,100,10,NULL,1.25142228999720828142e-01,1.7987427359685893059e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(25,NULL,NULL,'7563f90e85ed22a3da020e2bba25f81b20cbc5324dac4c9138acad28cd4f8d68',0,0,1,'success','structured',NULL,100,10,NULL,0.10239538299993,1.79874273600614619254e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(26,NULL,NULL,'04a36a0455d9136ad7c8a18239962f7d2a073a7ccf0cd081550215b5328a491f',0,0,1,'success','structured',NULL,100,10,NULL,1.1191571299968927633e-01,1.79874273600728225709e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(27,NULL,NULL,'6fadc765413d2df9b5c3489b49d310d67bd37c4643f64c065f347829e7071969',0,0,1,'success','structured',NULL,100,10,NULL,1.62878174000070430338e-01,1.79874273596638965602e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(28,NULL,NULL,'186f9b4f28df86ca72eebb1aa25eee42c567cba04a4ce427bc5837061e6fc764',0,0,1,'success','structured',NULL,100,10,NULL,2.22211281999989296309e-01,1.79874273594082355496e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(29,NULL,NULL,'70fe60d554f023c7b5f79695754dfe36ee821b5968430b24aa2c45d56cb7f563',0,0,1,'success','structured',NULL,100,10,NULL,2.17216502999690419528e-01,1.79874273596793341637e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(30,NULL,NULL,'db41aba04e2cb014b076bc8f0c69be428a3cb92ac50f6a835fd2dd9857505e0b',0,0,1,'success','structured',NULL,100,10,NULL,9.24331349997373763471e-02,1.79874273600803780562e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(31,NULL,NULL,'25d0a0371552640e51a2d80d58bd753ffa952e78a137c975f99178c8e70d0196',0,0,1,'success','structured',NULL,100,10,NULL,1.0364293699967674911e-01,1.79874273600806212428e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(32,NULL,NULL,'8b9abbd0837c38b220d822a89ae755c915b1d6b97a0747bda628962ea48e3b97',0,0,1,'success','structured',NULL,100,10,NULL,1.27952890999949886463e-01,1.79874273600808858878e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(33,NULL,NULL,'aaac34934d4e8593877d74c6b71344f1d8855c351e586c2a8bc5bf865c4f7a18',0,0,1,'success','structured',NULL,100,10,NULL,1.31752401999619905836e-01,1.79874273600807619089e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(34,NULL,NULL,'bd0554d39f737ff81174a26bff5baa7f1f39a0a41db4856721df9cb07c75ec1a',0,0,1,'success','structured',NULL,100,10,NULL,6.55522590004693483933e-02,1.79874273623595356944e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(35,NULL,NULL,'f20551c088a1278ed7edb93c79df389c8a63274dd02991b3dba14b3f94ddabf5',0,0,1,'success','structured',NULL,100,10,NULL,7.92936609996104380115e-02,1.79874273623503351214e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(36,NULL,NULL,'95e91068f867115896023e4bad0cc2b1d9d3c788357208ac709bc6880a541282',0,0,1,'success','structured',NULL,100,10,NULL,7.6668867000080354046e-02,1.79874273634035372736e+09,'{"1": "\"Because.\"", "2": "\"Because.\"", "3": "\"Because.\"", "4": "\"Because.\"", "5": "\"Because.\"", "6": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "guideline_1": "Because.", "guideline_2": "Because.", "guideline_3": "Because.", "guideline_4": "Because.", "guideline_5": "Because.", "guideline_6": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(37,NULL,NULL,'63c832a76dc2269ee1995d1a774a70ef60177d5348d59880f073c3091aab3a1d',0,0,1,'success','structured',NULL,100,10,NULL,9.35458880003352533094e-02,1.79874273634170913694e+09,'{"1": "\"Because.\"", "2": "\"Because.\"", "3": "\"Because.\"", "4": "\"Because.\"", "5": "\"Because.\"", "6": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "guideline_1": "Because.", "guideline_2": "Because.", "guideline_3": "Because.", "guideline_4": "Because.", "guideline_5": "Because.", "guideline_6": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(38,NULL,NULL,'95d52ff13e8264acf431be9f3069357e46d802f2252fdf2928e6d6267b961bfd',0,0,1,'success','structured',NULL,100,10,NULL,1.03559060999941721092e-01,1.79874273634115028385e+09,'{"1": "\"Because.\"", "2": "\"Because.\"", "3": "\"Because.\"", "4": "\"Because.\"", "5": "\"Because.\"", "6": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "guideline_1": "Because.", "guideline_2": "Because.", "guideline_3": "Because.", "guideline_4": "Because.", "guideline_5": "Because.", "guideline_6": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(39,NULL,NULL,'7f323e81aea998a77dc9ee639ce2cb5affb62cc396b4a61ef42257aca6fe281a',0,0,1,'success','structured',NULL,100,10,NULL,1.09741702999599510803e-01,1.79874273634224200249e+09,'{"1": "\"Because.\"", "2": "\"Because.\"", "3": "\"Because.\"", "4": "\"Because.\"", "5": "\"Because.\"", "6": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "guideline_1": "Because.", "guideline_2": "Because.", "guideline_3": "Because.", "guideline_4": "Because.", "guideline_5": "Because.", "guideline_6": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(40,NULL,NULL,'cd461592ca60a4f9332fc5747b48c0d755b761716772ac7dd6275b8c56df4d3b',0,0,1,'success','structured',NULL,100,10,NULL,1.20497204999992391094e-01,1.79874273634270095828e+09,'{"1": "\"Because.\"", "2": "\"Because.\"", "3": "\"Because.\"", "4": "\"Because.\"", "5": "\"Because.\"", "6": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "guideline_1": "Because.", "guideline_2": "Because.", "guideline_3": "Because.", "guideline_4": "Because.", "guideline_5": "Because.", "guideline_6": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(41,NULL,NULL,'3337c88ce6961f0dbdb53b9e7103e8b5f692e61e8b6fa0d55adcaac8052ed466',0,0,1,'success','structured',NULL,100,10,NULL,1.26087538999854587018e-01,1.79874273634355330469e+09,'{"1": "\"Because.\"", "2": "\"Because.\"", "3": "\"Because.\"", "4": "\"Because.\"", "5": "\"Because.\"", "6": "\"Because.\""}',NULL,'Because.','{"reason": "Because.", "guideline_1": "Because.", "guideline_2": "Because.", "guideline_3": "Because.", "guideline_4": "Because.", "guideline_5": "Because.", "guideline_6": "Because."}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(42,NULL,NULL,'ba52c71da3445139a92c8bdfcede50d1bda01e48252b334685a995ac307d6ad0',0,0,1,'success','structured',NULL,100,10,NULL,8.88335270001334720291e-02,1.79874273650621962551e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(43,NULL,NULL,'53dddf73dba5db2955695abe4ef03a6d209c486de57c35d89f2e250ccea9ad90',0,0,1,'success','structured',NULL,100,10,NULL,8.19989350002288119867e-02,1.79874273652365398402e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(44,NULL,NULL,'44b72403a55e35c4c9b4b8b498a682e9c16cfd92add870bc53e7cce11515fc34',0,0,1,'success','structured',NULL,100,10,NULL,9.35602649997235857881e-02,1.79874273652487134934e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(45,NULL,NULL,'9738ec6b9c69d27cdc950e3e645cf1be544c1e32ad7e3063d5bc72a64b4d1816',0,0,1,'success','structured',NULL,100,10,NULL,9.71359969998957240022e-02,1.79874273652429080005e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(46,NULL,NULL,'4eb5e79b6b62c3dd40637877c469180ab13757a5484d79380f107a3c08736388',0,0,1,'success','structured',NULL,100,10,NULL,1.4125532999969436787e-01,1.79874273650812387462e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(47,NULL,NULL,'1736ae25fee6df6f3000dedea1b61fd06ddce357b1808b2108ffa6570b1e17af',0,0,1,'success','structured',NULL,100,10,NULL,1.71401147000324272084e-01,1.79874273650895357126e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(48,NULL,NULL,'ccbabaef2c16c05d078e8d584812cf537436d8ffce24f4d10fae62781a2531cd',0,0,1,'success','structured',NULL,100,10,NULL,1.72050352000042039435e-01,1.79874273652545404438e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(49,NULL,NULL,'bc931029bd00c43e8b4e1e13ede4418da18eea60e46cc5a28e16d078630014d4',0,0,1,'success','structured',NULL,100,10,NULL,1.63386363999961758963e-01,1.7987427365422928333e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(50,NULL,NULL,'c888f821272fa51457b3ab6de02348872a45042be187a1e43d5050ec48a7001f',0,0,1,'success','structured',NULL,100,10,NULL,1.26969911000742285978e-01,1.79874273654299163816e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(51,NULL,NULL,'f41bc5ab5567a724dd581178d2f6991bb60e6a19b95fabb8364e094285f9e0fc',0,0,1,'success','structured',NULL,100,10,NULL,1.40462817000297945924e-01,1.79874273654300522807e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(52,NULL,NULL,'fd11bd3154592b4880439b7b9624c2008b7bf62f8b962f519e6473e594747a8c',0,0,1,'success','structured',NULL,100,10,NULL,1.48530206999566871672e-01,1.79874273654301643373e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(53,NULL,NULL,'e1ca1e383d4f1b74c2cadfd256cdcde7820b3e331acecc127e0da9ce75d26a5b',0,0,1,'success','structured',NULL,100,10,NULL,1.59654598999622976407e-01,1.79874273654296827316e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(54,NULL,NULL,'0414da996b7c21f821b59ec57b52037c0046b5d656bfa4ad9ab093fc2055dd29',0,0,1,'success','structured',NULL,100,10,NULL,0.0680511069995191,1.79874273678531861305e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(55,NULL,NULL,'71fe461eb2f6e566e5aa65379610087978225dd2bf69765fe09090bac6a3ff6d',0,0,1,'success','structured',NULL,100,10,NULL,0.0672105539997574,1.79874273679407715802e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(56,4,18,NULL,0,0,1,'success','structured','run_20261231_184537_d4af8a37',100,10,NULL,5.59509779996005818247e-02,1.79874273709270811076e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(57,4,7,NULL,0,0,1,'success','structured','run_20261231_184537_d4af8a37',100,10,NULL,0.060681482000291,1.79874273709375691416e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(58,4,6,NULL,0,0,1,'success','structured','run_20261231_184537_d4af8a37',100,10,NULL,6.79348389994629542343e-02,1.79874273709448480613e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(59,4,2,NULL,0,0,1,'success','structured','run_20261231_184537_d4af8a37',100,10,NULL,7.06358150000596651807e-02,1.79874273709505248068e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(60,4,17,NULL,0,0,1,'success','structured','run_20261231_184537_d4af8a37',100,10,NULL,9.09849449999455828219e-02,1.79874273709625935556e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "calls" VALUES(61,4,20,NULL,0,0,1,'success','structured','run_20261231_184537_d4af8a37',100,10,NULL,1.03325662999850464984e-01,1.79874273709559082982e+09,'{"1": "1"}',NULL,'Because.','{"reason": "Because.", "verdict": "good"}',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE draft_versions (
	version INTEGER NOT NULL, 
	CONSTRAINT pk_draft_versions PRIMARY KEY (version), 
	CONSTRAINT fk_draft_versions_version FOREIGN KEY(version) REFERENCES judge_versions (id) ON DELETE CASCADE
);
CREATE TABLE drafts (
	rater INTEGER NOT NULL, 
	fields JSON NOT NULL, 
	CONSTRAINT pk_drafts PRIMARY KEY (rater), 
	CONSTRAINT fk_drafts_rater FOREIGN KEY(rater) REFERENCES raters (id) ON DELETE CASCADE
);
CREATE TABLE embeddings (
	digest TEXT NOT NULL, 
	vector BLOB NOT NULL, 
	CONSTRAINT pk_embeddings PRIMARY KEY (digest)
);
CREATE TABLE exposures (
	"row" INTEGER NOT NULL, 
	task INTEGER NOT NULL, 
	rater INTEGER NOT NULL, 
	to_judge BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	CONSTRAINT pk_exposures PRIMARY KEY ("row", task, rater, to_judge), 
	CONSTRAINT fk_exposures_rater FOREIGN KEY(rater) REFERENCES raters (id) ON DELETE CASCADE, 
	CONSTRAINT fk_exposures_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE, 
	CONSTRAINT fk_exposures_task FOREIGN KEY(task) REFERENCES tasks (id) ON DELETE CASCADE
);
INSERT INTO "exposures" VALUES(2,1,3,1,1.79874273326777410508e+09);
CREATE TABLE failure_modes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	description TEXT NOT NULL, 
	task INTEGER, 
	CONSTRAINT fk_failure_modes_task FOREIGN KEY(task) REFERENCES tasks (id) ON DELETE SET NULL
);
INSERT INTO "failure_modes" VALUES(1,'Cut off','',NULL);
CREATE TABLE final_checks (
	id INTEGER NOT NULL, 
	task INTEGER NOT NULL, 
	first INTEGER NOT NULL, 
	second INTEGER NOT NULL, 
	CONSTRAINT pk_final_checks PRIMARY KEY (id), 
	CONSTRAINT fk_final_checks_task FOREIGN KEY(task) REFERENCES tasks (id) ON DELETE CASCADE
);
CREATE TABLE guidelines (
	task INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	CONSTRAINT pk_guidelines PRIMARY KEY (task, version), 
	CONSTRAINT fk_guidelines_task FOREIGN KEY(task) REFERENCES tasks (id) ON DELETE CASCADE
);
INSERT INTO "guidelines" VALUES(1,1,'',1.79874272446090674405e+09);
INSERT INTO "guidelines" VALUES(2,1,'',1.79874272446962261201e+09);
INSERT INTO "guidelines" VALUES(3,1,'',1.79874272448068261141e+09);
INSERT INTO "guidelines" VALUES(4,1,'',1.79874272448702049258e+09);
INSERT INTO "guidelines" VALUES(1,2,'Is it right?',1.79874272452780437471e+09);
CREATE TABLE handouts (
	rater INTEGER NOT NULL, 
	"row" INTEGER NOT NULL, 
	draw TEXT NOT NULL, 
	skipped BOOLEAN NOT NULL, 
	flagged_at DOUBLE, 
	comment TEXT NOT NULL, 
	CONSTRAINT pk_handouts PRIMARY KEY (rater, "row"), 
	CONSTRAINT fk_handouts_rater FOREIGN KEY(rater) REFERENCES raters (id) ON DELETE CASCADE, 
	CONSTRAINT fk_handouts_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE
);
CREATE TABLE holds (
	"row" INTEGER NOT NULL, 
	rater INTEGER NOT NULL, 
	until DOUBLE NOT NULL, 
	CONSTRAINT pk_holds PRIMARY KEY ("row", rater), 
	CONSTRAINT fk_holds_rater FOREIGN KEY(rater) REFERENCES raters (id) ON DELETE CASCADE, 
	CONSTRAINT fk_holds_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE
);
CREATE TABLE imports (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	record JSON NOT NULL
);
INSERT INTO "imports" VALUES(1,'{"file": "n.csv", "at": 1798785804.7426186, "rows": 0, "ratings": 0, "replaced": 0, "notes": 1, "first_row": 0, "raters": [1], "new_raters": [], "new_tasks": [], "new_modes": [1], "new_columns": [], "gave_roles": false, "versions_before": {}, "undone": false}');
INSERT INTO "imports" VALUES(2,'{"file": "j.csv", "at": 1798785805.0465338, "rows": 0, "ratings": 1, "replaced": 0, "notes": 0, "first_row": 0, "raters": [7], "new_raters": [7], "new_tasks": [], "new_modes": [], "new_columns": [], "gave_roles": false, "versions_before": {}, "undone": false}');
CREATE TABLE jobs (
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	title TEXT NOT NULL, 
	"order" JSON NOT NULL, 
	started_at DOUBLE NOT NULL, 
	state TEXT NOT NULL, 
	stop_asked BOOLEAN NOT NULL, 
	step JSON NOT NULL, 
	report JSON NOT NULL, 
	error TEXT, relay JSON DEFAULT '{}' NOT NULL, 
	CONSTRAINT pk_jobs PRIMARY KEY (name)
);
INSERT INTO "jobs" VALUES('run-1','run','j','{"judge_ids": ["j"], "run_id": null, "save_results": true, "results_format": "json", "skip_duplicates": true, "consistency": 1, "concurrency": null, "limit": 1, "max_cost": null, "sample": null, "rows": null, "population": "dataset"}',1.79874272465614199641e+09,'done',0,'["Running", 0, 0, ""]','{"run_id": "run_20261231_184524_16e161cb", "state": "done", "stopping": false, "started_at": 1798742724.656142, "seconds": 8.195078363999528, "seconds_left": null, "error": null, "judges": {"j": {"version": 1, "total": 1, "answered": 1, "failed": 0, "skipped": 0, "calls": 1, "cost": null, "halted": null, "notes": [], "failures": {}}}}',NULL,'{}');
INSERT INTO "jobs" VALUES('run-2','run','j','{"judge_ids": ["j"], "run_id": null, "save_results": true, "results_format": "json", "skip_duplicates": true, "consistency": 2, "concurrency": null, "limit": 2, "max_cost": null, "sample": null, "rows": null, "population": "dataset"}',1.79874273290788674354e+09,'done',0,'["Running", 0, 0, ""]','{"run_id": "run_20261231_184532_2ec56050", "state": "done", "stopping": false, "started_at": 1798742732.9078867, "seconds": 0.1741326690007554, "seconds_left": null, "error": null, "judges": {"j": {"version": 2, "total": 2, "answered": 2, "failed": 0, "skipped": 0, "calls": 4, "cost": null, "halted": null, "notes": ["Asking again because the prompt changed. This is version 2; the answers of version 1 are kept."], "failures": {}}}}',NULL,'{}');
INSERT INTO "jobs" VALUES('align-1-local','build','verdict (local)','{"task": 1, "llm_client": "", "model": "", "api_base": null, "api_key_env": null, "max_cost": null}',1.79877393190712904927e+09,'stopped',1,'["Reading the rows", 3, 14, ""]','{"run_id": "run_1"}',NULL,'{}');
CREATE TABLE judge_versions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	rater INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	in_use BOOLEAN NOT NULL, 
	answers_under JSON NOT NULL, 
	tasks JSON NOT NULL, 
	created_at DOUBLE NOT NULL, 
	spec JSON NOT NULL, 
	CONSTRAINT fk_judge_versions_rater FOREIGN KEY(rater) REFERENCES raters (id) ON DELETE CASCADE, 
	CONSTRAINT uq_judge_versions_rater_number UNIQUE (rater, number)
);
INSERT INTO "judge_versions" VALUES(1,4,1,1,'{"1": 1, "2": 1, "3": 1, "4": 1}','[{"id": 1, "name": "verdict", "kind": {"outcomes": [{"id": 1, "name": "good"}, {"id": 2, "name": "bad"}], "retired": [], "type": "choice"}, "guidelines": "Is it right?", "guidelines_version": 2, "required": true}, {"id": 2, "name": "flaws", "kind": {"outcomes": [{"id": 1, "name": "rude"}, {"id": 2, "name": "wrong"}, {"id": 3, "name": "long"}], "retired": [], "type": "multi-label"}, "guidelines": "", "guidelines_version": 1, "required": true}, {"id": 3, "name": "quality", "kind": {"type": "scale", "min": 1.0, "max": 5.0, "step": 1.0}, "guidelines": "", "guidelines_version": 1, "required": true}, {"id": 4, "name": "note", "kind": {"type": "text"}, "guidelines": "", "guidelines_version": 1, "required": false}]',1.79874272460580229759e+09,'{"kind": "imported", "llm_client": "", "model": ""}');
INSERT INTO "judge_versions" VALUES(2,5,1,0,'{"1": 2, "2": 2, "3": 2, "4": 2}','[{"id": 1, "name": "verdict", "kind": {"outcomes": [{"id": 1, "name": "good"}, {"id": 2, "name": "bad"}], "retired": [], "type": "choice"}, "guidelines": "Is it right?", "guidelines_version": 2, "required": true}, {"id": 2, "name": "flaws", "kind": {"outcomes": [{"id": 1, "name": "rude"}, {"id": 2, "name": "wrong"}, {"id": 3, "name": "long"}], "retired": [], "type": "multi-label"}, "guidelines": "", "guidelines_version": 1, "required": true}, {"id": 3, "name": "quality", "kind": {"type": "scale", "min": 1.0, "max": 5.0, "step": 1.0}, "guidelines": "", "guidelines_version": 1, "required": true}, {"id": 4, "name": "note", "kind": {"type": "text"}, "guidelines": "", "guidelines_version": 1, "required": false}]',1.79874272463762617112e+09,'{"kind": "llm", "llm_client": "openai", "model": "scripted", "api_base": "http://127.0.0.1:45215/v1", "prompt": "Judge it.", "temperature": null, "max_tokens": null, "answering_method": "structured", "structured_outputs_fallback": true, "both_orders": null, "inputs": ["question"], "outputs": ["answer"], "split_chats": [], "recipe": null}');
INSERT INTO "judge_versions" VALUES(3,5,2,1,'{"1": 3, "2": 3, "3": 3, "4": 3}','[{"id": 1, "name": "verdict", "kind": {"outcomes": [{"id": 1, "name": "good"}, {"id": 2, "name": "bad"}], "retired": [], "type": "choice"}, "guidelines": "Is it right?", "guidelines_version": 2, "required": true}, {"id": 2, "name": "flaws", "kind": {"outcomes": [{"id": 1, "name": "rude"}, {"id": 2, "name": "wrong"}, {"id": 3, "name": "long"}], "retired": [], "type": "multi-label"}, "guidelines": "", "guidelines_version": 1, "required": true}, {"id": 3, "name": "quality", "kind": {"type": "scale", "min": 1.0, "max": 5.0, "step": 1.0}, "guidelines": "", "guidelines_version": 1, "required": true}, {"id": 4, "name": "note", "kind": {"type": "text"}, "guidelines": "", "guidelines_version": 1, "required": false}]',1.79874273288953757284e+09,'{"kind": "llm", "llm_client": "openai", "model": "scripted", "api_base": "http://127.0.0.1:45215/v1", "prompt": "Judge it well.", "temperature": null, "max_tokens": null, "answering_method": "structured", "structured_outputs_fallback": true, "both_orders": null, "inputs": ["question"], "outputs": ["answer"], "split_chats": [], "recipe": null}');
INSERT INTO "judge_versions" VALUES(4,6,1,1,'{"1": 4}','[{"id": 1, "name": "verdict", "kind": {"outcomes": [{"id": 1, "name": "good"}, {"id": 2, "name": "bad"}], "retired": [], "type": "choice"}, "guidelines": "Is it right?", "guidelines_version": 2, "required": true}]',1.79874273696967697149e+09,'{"kind": "llm", "llm_client": "openai", "model": "scripted", "api_base": "http://127.0.0.1:45215/v1", "prompt": "You are a careful judge. Assess \"answer\", given \"question\".\n\nTask \"verdict\": answer with one of \"good\", \"bad\".\nIs it right?", "temperature": 0.0, "max_tokens": null, "answering_method": "structured", "structured_outputs_fallback": true, "both_orders": null, "inputs": ["question"], "outputs": ["answer"], "split_chats": [], "recipe": {"name": "plain"}}');
INSERT INTO "judge_versions" VALUES(5,7,1,1,'{"1": 5}','[{"id": 1, "name": "verdict", "kind": {"outcomes": [{"id": 1, "name": "good"}, {"id": 2, "name": "bad"}], "retired": [], "type": "choice"}, "guidelines": "Is it right?", "guidelines_version": 2, "required": true, "goals": {"failure": null, "bars": [], "better": "higher"}}]',1.7987858053647356034e+09,'{"kind": "imported", "llm_client": "", "model": ""}');
CREATE TABLE label_requests (
	id INTEGER NOT NULL, 
	"row" INTEGER NOT NULL, 
	draw TEXT NOT NULL, 
	people INTEGER NOT NULL, 
	CONSTRAINT pk_label_requests PRIMARY KEY (id), 
	CONSTRAINT fk_label_requests_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE, 
	CONSTRAINT uq_label_requests_row UNIQUE ("row")
);
INSERT INTO "label_requests" VALUES(1,21,'random',1);
CREATE TABLE learned_rows (
	version INTEGER NOT NULL, 
	"row" INTEGER NOT NULL, 
	CONSTRAINT pk_learned_rows PRIMARY KEY (version, "row"), 
	CONSTRAINT fk_learned_rows_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE, 
	CONSTRAINT fk_learned_rows_version FOREIGN KEY(version) REFERENCES judge_versions (id) ON DELETE CASCADE
);
INSERT INTO "learned_rows" VALUES(4,1);
INSERT INTO "learned_rows" VALUES(4,3);
INSERT INTO "learned_rows" VALUES(4,4);
INSERT INTO "learned_rows" VALUES(4,5);
INSERT INTO "learned_rows" VALUES(4,8);
INSERT INTO "learned_rows" VALUES(4,9);
INSERT INTO "learned_rows" VALUES(4,10);
INSERT INTO "learned_rows" VALUES(4,11);
INSERT INTO "learned_rows" VALUES(4,12);
INSERT INTO "learned_rows" VALUES(4,13);
INSERT INTO "learned_rows" VALUES(4,14);
INSERT INTO "learned_rows" VALUES(4,15);
INSERT INTO "learned_rows" VALUES(4,16);
INSERT INTO "learned_rows" VALUES(4,19);
CREATE TABLE log_evals (
	"row" INTEGER NOT NULL, 
	rater INTEGER NOT NULL, 
	version INTEGER, 
	status TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	due_at DOUBLE NOT NULL, 
	note TEXT, revision INTEGER DEFAULT '0' NOT NULL, lane INTEGER, 
	CONSTRAINT pk_log_evals PRIMARY KEY ("row", rater), 
	CONSTRAINT fk_log_evals_rater FOREIGN KEY(rater) REFERENCES raters (id) ON DELETE CASCADE, 
	CONSTRAINT fk_log_evals_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE, 
	CONSTRAINT fk_log_evals_version FOREIGN KEY(version) REFERENCES judge_versions (id) ON DELETE CASCADE
);
INSERT INTO "log_evals" VALUES(21,5,3,'done',0,0.0,NULL,0,NULL);
INSERT INTO "log_evals" VALUES(22,5,3,'done',0,0.0,NULL,0,NULL);
CREATE TABLE logs (
	"row" INTEGER NOT NULL, 
	logged_at DOUBLE NOT NULL, 
	sample_data BOOLEAN NOT NULL, 
	CONSTRAINT pk_logs PRIMARY KEY ("row"), 
	CONSTRAINT fk_logs_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE
);
INSERT INTO "logs" VALUES(21,1.79874273310051274298e+09,0);
INSERT INTO "logs" VALUES(22,1.79874273310615873338e+09,0);
CREATE TABLE notes (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	"row" INTEGER NOT NULL, 
	rater INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	cell TEXT, 
	turn INTEGER, 
	mode INTEGER, 
	draw TEXT NOT NULL, 
	written_at DOUBLE NOT NULL, 
	stamp DOUBLE NOT NULL, 
	import_number INTEGER, 
	CONSTRAINT pk_notes PRIMARY KEY (id), 
	CONSTRAINT fk_notes_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE, 
	CONSTRAINT fk_notes_rater FOREIGN KEY(rater) REFERENCES raters (id) ON DELETE CASCADE, 
	CONSTRAINT fk_notes_mode FOREIGN KEY(mode) REFERENCES failure_modes (id) ON DELETE SET NULL, 
	CONSTRAINT uq_notes_key UNIQUE ("key")
);
INSERT INTO "notes" VALUES(1,'1:0df46336a9ec8db8',3,1,'It stops half way.',NULL,NULL,1,'imported',1.7987858047426185608e+09,0.0,1);
CREATE TABLE notes_seen (
	"row" INTEGER NOT NULL, 
	rater INTEGER NOT NULL, 
	created_at DOUBLE NOT NULL, 
	CONSTRAINT pk_notes_seen PRIMARY KEY ("row", rater), 
	CONSTRAINT fk_notes_seen_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE, 
	CONSTRAINT fk_notes_seen_rater FOREIGN KEY(rater) REFERENCES raters (id) ON DELETE CASCADE
);
CREATE TABLE raters (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	details JSON NOT NULL, 
	CONSTRAINT uq_raters_kind_name UNIQUE (kind, name)
);
INSERT INTO "raters" VALUES(1,'annotator','first','{"model_labelled": false}');
INSERT INTO "raters" VALUES(2,'annotator','second','{"model_labelled": false}');
INSERT INTO "raters" VALUES(3,'annotator','owner','{"model_labelled": false}');
INSERT INTO "raters" VALUES(4,'judge','imported','{"connections": {}, "task_ids": [1, 2, 3, 4]}');
INSERT INTO "raters" VALUES(5,'judge','j','{"connections": {"openai http://127.0.0.1:45215/v1": {"api_key_env": null, "extra_headers": {}, "timeout": null, "confirmed": true}}, "task_ids": null}');
INSERT INTO "raters" VALUES(6,'judge','verdict (LLM)','{"connections": {"openai http://127.0.0.1:45215/v1": {"api_key_env": null, "extra_headers": {}, "timeout": null, "confirmed": true}}, "task_ids": [1]}');
INSERT INTO "raters" VALUES(7,'judge','sure','{"connections": {}, "task_ids": [1]}');
CREATE TABLE ratings (
	id INTEGER NOT NULL, 
	"row" INTEGER NOT NULL, 
	task INTEGER NOT NULL, 
	rater INTEGER NOT NULL, 
	version INTEGER, 
	role TEXT NOT NULL, 
	population TEXT NOT NULL, 
	blind BOOLEAN NOT NULL, 
	current BOOLEAN NOT NULL, 
	current_blind BOOLEAN NOT NULL, 
	draw TEXT, 
	imported BOOLEAN NOT NULL, 
	value TEXT, 
	guidelines_version INTEGER, 
	seconds DOUBLE, 
	created_at DOUBLE NOT NULL, 
	run TEXT, 
	"key" TEXT, 
	error TEXT, 
	reason TEXT, confidence DOUBLE, probabilities JSON, cost DOUBLE, import_number INTEGER, 
	CONSTRAINT pk_ratings PRIMARY KEY (id), 
	CONSTRAINT fk_ratings_rater FOREIGN KEY(rater) REFERENCES raters (id) ON DELETE CASCADE, 
	CONSTRAINT fk_ratings_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE, 
	CONSTRAINT fk_ratings_task FOREIGN KEY(task) REFERENCES tasks (id) ON DELETE CASCADE, 
	CONSTRAINT fk_ratings_version FOREIGN KEY(version) REFERENCES judge_versions (id) ON DELETE CASCADE
);
INSERT INTO "ratings" VALUES(1,1,1,1,NULL,'label','dataset',1,0,0,'random',0,'1',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(2,2,1,1,NULL,'label','dataset',1,1,1,'random',0,'2',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(3,3,1,1,NULL,'label','dataset',1,1,1,'random',0,'1',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(4,4,1,1,NULL,'label','dataset',1,1,1,'random',0,'2',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(5,5,1,1,NULL,'label','dataset',1,1,1,'random',0,'1',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(6,6,1,1,NULL,'label','dataset',1,1,1,'random',0,'2',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(7,7,1,1,NULL,'label','dataset',1,1,1,'random',0,'1',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(8,8,1,1,NULL,'label','dataset',1,1,1,'random',0,'2',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(9,9,1,1,NULL,'label','dataset',1,1,1,'random',0,'1',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(10,10,1,1,NULL,'label','dataset',1,1,1,'random',0,'2',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(11,11,1,1,NULL,'label','dataset',1,1,1,'random',0,'1',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(12,12,1,1,NULL,'label','dataset',1,1,1,'random',0,'2',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(13,13,1,1,NULL,'label','dataset',1,1,1,'random',0,'1',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(14,14,1,1,NULL,'label','dataset',1,1,1,'random',0,'2',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(15,15,1,1,NULL,'label','dataset',1,1,1,'random',0,'1',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(16,16,1,1,NULL,'label','dataset',1,1,1,'random',0,'2',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(17,17,1,1,NULL,'label','dataset',1,1,1,'random',0,'1',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(18,18,1,1,NULL,'label','dataset',1,1,1,'random',0,'2',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(19,19,1,1,NULL,'label','dataset',1,1,1,'random',0,'1',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(20,20,1,1,NULL,'label','dataset',1,1,1,'random',0,'2',1,NULL,1.79874272450386476522e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(21,1,1,1,NULL,'label','dataset',1,1,1,'random',0,'2',2,NULL,1.79874272453066563607e+09,NULL,NULL,NULL,'Changed my mind.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(22,1,1,2,NULL,'label','dataset',1,1,1,'random',0,'1',2,NULL,1.79874272455017733575e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(23,2,1,2,NULL,'label','dataset',1,1,1,'random',0,'2',2,NULL,1.79874272455017733575e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(24,1,2,1,NULL,'label','dataset',1,1,1,'random',0,'[1, 3]',1,NULL,1.79874272456033253674e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(25,2,2,1,NULL,'label','dataset',1,1,1,'random',0,'[]',1,NULL,1.79874272456033253674e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(26,1,3,1,NULL,'label','dataset',1,1,1,'random',0,'4.0',1,NULL,1.79874272457060790063e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(27,1,4,1,NULL,'label','dataset',1,1,1,'random',0,'"=1+1"',1,NULL,1.79874272457755231854e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(28,1,1,3,NULL,'adjudication','dataset',1,1,1,'targeted',0,'1',2,NULL,1.79874272459013366696e+09,NULL,NULL,NULL,'It is right.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(29,1,1,4,1,'answer','dataset',1,1,1,NULL,0,'1',NULL,NULL,1.79874272462452173236e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(30,2,1,4,1,'answer','dataset',1,1,1,NULL,0,NULL,NULL,NULL,1.79874272462452173236e+09,NULL,NULL,'No reply.',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(31,11,1,5,2,'answer','dataset',1,1,1,NULL,0,'1',NULL,NULL,1.7987427328538820744e+09,'run_20261231_184524_16e161cb',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(32,11,2,5,2,'answer','dataset',1,1,1,NULL,0,'[]',NULL,NULL,1.7987427328538820744e+09,'run_20261231_184524_16e161cb',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(33,11,3,5,2,'answer','dataset',1,1,1,NULL,0,'1.0',NULL,NULL,1.7987427328538820744e+09,'run_20261231_184524_16e161cb',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(34,11,4,5,2,'answer','dataset',1,1,1,NULL,0,'"Because."',NULL,NULL,1.7987427328538820744e+09,'run_20261231_184524_16e161cb',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(35,11,1,5,3,'answer','dataset',1,1,1,NULL,0,'1',NULL,NULL,1.79874273307811522477e+09,'run_20261231_184532_2ec56050',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(36,11,2,5,3,'answer','dataset',1,1,1,NULL,0,'[]',NULL,NULL,1.79874273307811522477e+09,'run_20261231_184532_2ec56050',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(37,11,3,5,3,'answer','dataset',1,1,1,NULL,0,'1.0',NULL,NULL,1.79874273307811522477e+09,'run_20261231_184532_2ec56050',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(38,11,4,5,3,'answer','dataset',1,1,1,NULL,0,'"<RUN 1>\nBecause.\n===\n<RUN 2>\nBecause."',NULL,NULL,1.79874273307811522477e+09,'run_20261231_184532_2ec56050',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(39,19,1,5,3,'answer','dataset',1,1,1,NULL,0,'1',NULL,NULL,1.79874273308659577376e+09,'run_20261231_184532_2ec56050',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(40,19,2,5,3,'answer','dataset',1,1,1,NULL,0,'[]',NULL,NULL,1.79874273308659577376e+09,'run_20261231_184532_2ec56050',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(41,19,3,5,3,'answer','dataset',1,1,1,NULL,0,'1.0',NULL,NULL,1.79874273308659577376e+09,'run_20261231_184532_2ec56050',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(42,19,4,5,3,'answer','dataset',1,1,1,NULL,0,'"<RUN 1>\nBecause.\n===\n<RUN 2>\nBecause."',NULL,NULL,1.79874273308659577376e+09,'run_20261231_184532_2ec56050',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(43,22,1,5,3,'answer','logs',1,1,1,NULL,0,'1',NULL,NULL,1.79874273319363498684e+09,'run_20261231_184533_03779808',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(44,22,2,5,3,'answer','logs',1,1,1,NULL,0,'[]',NULL,NULL,1.79874273319363498684e+09,'run_20261231_184533_03779808',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(45,22,3,5,3,'answer','logs',1,1,1,NULL,0,'1.0',NULL,NULL,1.79874273319363498684e+09,'run_20261231_184533_03779808',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(46,22,4,5,3,'answer','logs',1,1,1,NULL,0,'"Because."',NULL,NULL,1.79874273319363498684e+09,'run_20261231_184533_03779808',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(47,21,1,5,3,'answer','logs',1,1,1,NULL,0,'1',NULL,NULL,1.79874273321187829973e+09,'run_20261231_184533_03779808',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(48,21,2,5,3,'answer','logs',1,1,1,NULL,0,'[]',NULL,NULL,1.79874273321187829973e+09,'run_20261231_184533_03779808',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(49,21,3,5,3,'answer','logs',1,1,1,NULL,0,'1.0',NULL,NULL,1.79874273321187829973e+09,'run_20261231_184533_03779808',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(50,21,4,5,3,'answer','logs',1,1,1,NULL,0,'"Because."',NULL,NULL,1.79874273321187829973e+09,'run_20261231_184533_03779808',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(51,2,1,3,NULL,'label','dataset',0,1,0,'targeted',0,'2',2,NULL,1.79874273327396750447e+09,NULL,NULL,NULL,'It is wrong.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(52,18,1,6,4,'answer','dataset',1,1,1,NULL,0,'1',NULL,NULL,1.79874273717563295366e+09,'run_20261231_184537_d4af8a37',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(53,7,1,6,4,'answer','dataset',1,1,1,NULL,0,'1',NULL,NULL,1.79874273717563295366e+09,'run_20261231_184537_d4af8a37',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(54,6,1,6,4,'answer','dataset',1,1,1,NULL,0,'1',NULL,NULL,1.79874273717563295366e+09,'run_20261231_184537_d4af8a37',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(55,2,1,6,4,'answer','dataset',1,1,1,NULL,0,'1',NULL,NULL,1.79874273717563295366e+09,'run_20261231_184537_d4af8a37',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(56,17,1,6,4,'answer','dataset',1,1,1,NULL,0,'1',NULL,NULL,1.79874273721125602716e+09,'run_20261231_184537_d4af8a37',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(57,20,1,6,4,'answer','dataset',1,1,1,NULL,0,'1',NULL,NULL,1.79874273721125602716e+09,'run_20261231_184537_d4af8a37',NULL,NULL,'Because.',NULL,NULL,NULL,NULL);
INSERT INTO "ratings" VALUES(58,3,1,7,5,'answer','dataset',1,1,1,NULL,1,'2',NULL,NULL,1.79878580504653382303e+09,NULL,NULL,NULL,NULL,0.9,NULL,0.002,2);
CREATE TABLE readings (
	"row" INTEGER NOT NULL, 
	rater INTEGER NOT NULL, 
	draw TEXT NOT NULL, 
	read_at DOUBLE NOT NULL, 
	import_number INTEGER, 
	CONSTRAINT pk_readings PRIMARY KEY ("row", rater), 
	CONSTRAINT fk_readings_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE, 
	CONSTRAINT fk_readings_rater FOREIGN KEY(rater) REFERENCES raters (id) ON DELETE CASCADE
);
CREATE TABLE referrals (
	task INTEGER NOT NULL, 
	"row" INTEGER NOT NULL, 
	note TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	CONSTRAINT pk_referrals PRIMARY KEY (task, "row"), 
	CONSTRAINT fk_referrals_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE, 
	CONSTRAINT fk_referrals_task FOREIGN KEY(task) REFERENCES tasks (id) ON DELETE CASCADE
);
INSERT INTO "referrals" VALUES(1,3,'Odd.',1798742724.59769);
CREATE TABLE retiring (
	rating INTEGER NOT NULL, 
	stays_blind BOOLEAN NOT NULL, 
	CONSTRAINT pk_retiring PRIMARY KEY (rating)
);
CREATE TABLE rows (
	id INTEGER NOT NULL, 
	original_id TEXT NOT NULL, 
	population TEXT NOT NULL, 
	shuffle BIGINT NOT NULL, 
	arrived_at DOUBLE NOT NULL, 
	cells TEXT NOT NULL, 
	CONSTRAINT pk_rows PRIMARY KEY (id), 
	CONSTRAINT uq_rows_population_original_id UNIQUE (population, original_id)
);
INSERT INTO "rows" VALUES(1,'r1','dataset',145224523353501,1.79874272444414472584e+09,'{"question":"Question 1?","answer":"Answer 1.","topic":"café"}');
INSERT INTO "rows" VALUES(2,'r2','dataset',125656856214986,1.79874272444414472584e+09,'{"question":"Question 2?","answer":"Answer 2.","topic":"007"}');
INSERT INTO "rows" VALUES(3,'r3','dataset',55709186801520,1.79874272444414472584e+09,'{"question":"Question 3?","answer":"Answer 3.","topic":"café"}');
INSERT INTO "rows" VALUES(4,'r4','dataset',38806363129819,1.79874272444414472584e+09,'{"question":"Question 4?","answer":"Answer 4.","topic":"007"}');
INSERT INTO "rows" VALUES(5,'r5','dataset',190621865602507,1.79874272444414472584e+09,'{"question":"Question 5?","answer":"Answer 5.","topic":"café"}');
INSERT INTO "rows" VALUES(6,'r6','dataset',277244565714958,1.79874272444414472584e+09,'{"question":"Question 6?","answer":"Answer 6.","topic":"007"}');
INSERT INTO "rows" VALUES(7,'r7','dataset',228933676209212,1.79874272444414472584e+09,'{"question":"Question 7?","answer":"Answer 7.","topic":"café"}');
INSERT INTO "rows" VALUES(8,'r8','dataset',263961278894171,1.79874272444414472584e+09,'{"question":"Question 8?","answer":"Answer 8.","topic":"007"}');
INSERT INTO "rows" VALUES(9,'r9','dataset',146049497415789,1.79874272444414472584e+09,'{"question":"Question 9?","answer":"Answer 9.","topic":"café"}');
INSERT INTO "rows" VALUES(10,'r10','dataset',217670949668701,1.79874272444414472584e+09,'{"question":"Question 10?","answer":"Answer 10.","topic":"007"}');
INSERT INTO "rows" VALUES(11,'r11','dataset',13536753131717,1.79874272444414472584e+09,'{"question":"Question 11?","answer":"Answer 11.","topic":"café"}');
INSERT INTO "rows" VALUES(12,'r12','dataset',81299587089038,1.79874272444414472584e+09,'{"question":"Question 12?","answer":"Answer 12.","topic":"007"}');
INSERT INTO "rows" VALUES(13,'r13','dataset',133966331373915,1.79874272444414472584e+09,'{"question":"Question 13?","answer":"Answer 13.","topic":"café"}');
INSERT INTO "rows" VALUES(14,'r14','dataset',23906791334613,1.79874272444414472584e+09,'{"question":"Question 14?","answer":"Answer 14.","topic":"007"}');
INSERT INTO "rows" VALUES(15,'r15','dataset',176599413621630,1.79874272444414472584e+09,'{"question":"Question 15?","answer":"Answer 15.","topic":"café"}');
INSERT INTO "rows" VALUES(16,'r16','dataset',267909061183340,1.79874272444414472584e+09,'{"question":"Question 16?","answer":"Answer 16.","topic":"007"}');
INSERT INTO "rows" VALUES(17,'r17','dataset',229752435883159,1.79874272444414472584e+09,'{"question":"Question 17?","answer":"Answer 17.","topic":"café"}');
INSERT INTO "rows" VALUES(18,'r18','dataset',240548101559866,1.79874272444414472584e+09,'{"question":"Question 18?","answer":"Answer 18.","topic":"007"}');
INSERT INTO "rows" VALUES(19,'r19','dataset',20792501687339,1.79874272444414472584e+09,'{"question":"Question 19?","answer":"Answer 19.","topic":"café"}');
INSERT INTO "rows" VALUES(20,'r20','dataset',147465641259237,1.79874272444414472584e+09,'{"question":"Question 20?","answer":"Answer 20.","topic":"007"}');
INSERT INTO "rows" VALUES(21,'0be27a208ff02b74e42be704','logs',222811911154118,1.79874273310696601874e+09,'{"question":"Why?","answer":"One."}');
INSERT INTO "rows" VALUES(22,'7fd86063d41ceb29c71fdff3','logs',44250772789314,1.79874273310696601874e+09,'{"question":"Why?","answer":"Two."}');
CREATE TABLE settings (
	"key" TEXT NOT NULL, 
	value JSON NOT NULL, 
	CONSTRAINT pk_settings PRIMARY KEY ("key")
);
INSERT INTO "settings" VALUES('about','{"uid": "d412b98e04a05008", "annotation_prompt": "", "notice": ""}');
INSERT INTO "settings" VALUES('layout','{"columns": ["question", "answer", "topic"], "id_column": null, "inputs": ["question"], "outputs": ["answer"], "split_chats": [], "group_column": null}');
INSERT INTO "settings" VALUES('sealing','{"by": "content", "columns": ["question", "answer"], "content_columns": ["question", "answer"]}');
INSERT INTO "settings" VALUES('last_edit','"d9c20282e7b7f931"');
INSERT INTO "settings" VALUES('marks','{"alembic_version":"f019bc5e41b5","jobs":"c57d5af50699","failure_modes":"88a877c9fb21","notes":"88a877c9fb21","answers/1":"eb94e0f8d37a","judge_versions":"eb94e0f8d37a","raters":"eb94e0f8d37a"}');
CREATE TABLE spans (
	trace TEXT NOT NULL, 
	id TEXT NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_spans PRIMARY KEY (trace, id)
);
CREATE TABLE tasks (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	kind JSON NOT NULL, 
	required BOOLEAN NOT NULL, 
	guidelines_version INTEGER NOT NULL, 
	CONSTRAINT uq_tasks_name UNIQUE (name)
);
INSERT INTO "tasks" VALUES(1,'verdict','{"outcomes": [{"id": 1, "name": "good"}, {"id": 2, "name": "bad"}], "retired": [], "type": "choice"}',1,2);
INSERT INTO "tasks" VALUES(2,'flaws','{"outcomes": [{"id": 1, "name": "rude"}, {"id": 2, "name": "wrong"}, {"id": 3, "name": "long"}], "retired": [], "type": "multi-label"}',1,1);
INSERT INTO "tasks" VALUES(3,'quality','{"type": "scale", "min": 1.0, "max": 5.0, "step": 1.0}',1,1);
INSERT INTO "tasks" VALUES(4,'note','{"type": "text"}',0,1);
CREATE TABLE tokens (
	id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	revoked_at DOUBLE, 
	CONSTRAINT pk_tokens PRIMARY KEY (id), 
	CONSTRAINT uq_tokens_digest UNIQUE (digest)
);
INSERT INTO "tokens" VALUES(1,'rest','app','5721bd8cd1d39c84e1e69543996b52df7999fb856989183f5d889a87e9f67388',1.79874273726252722743e+09,NULL);
CREATE TABLE tombstones (
	digest TEXT NOT NULL, 
	CONSTRAINT pk_tombstones PRIMARY KEY (digest)
);
CREATE TABLE traces (
	id TEXT NOT NULL, 
	evals TEXT NOT NULL, 
	spans INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	has_root BOOLEAN NOT NULL, 
	has_log BOOLEAN NOT NULL, 
	due_at DOUBLE, 
	CONSTRAINT pk_traces PRIMARY KEY (id)
);
CREATE TABLE tuned_rows (
	rater INTEGER NOT NULL, 
	"row" INTEGER NOT NULL, 
	CONSTRAINT pk_tuned_rows PRIMARY KEY (rater, "row"), 
	CONSTRAINT fk_tuned_rows_rater FOREIGN KEY(rater) REFERENCES raters (id) ON DELETE CASCADE, 
	CONSTRAINT fk_tuned_rows_row FOREIGN KEY("row") REFERENCES rows (id) ON DELETE CASCADE
);
CREATE TABLE view_files (
	path TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	CONSTRAINT pk_view_files PRIMARY KEY (path, digest)
);
CREATE INDEX ix_rows_population_id ON rows (population, id);
CREATE INDEX ix_rows_population_shuffle ON rows (population, shuffle);
CREATE INDEX ix_logs_logged_at ON logs (logged_at);
CREATE INDEX ix_calls_digest ON calls (digest) WHERE digest IS NOT NULL;
CREATE INDEX ix_calls_row_version ON calls ("row", version);
CREATE INDEX ix_calls_version ON calls (version);
CREATE UNIQUE INDEX ix_ratings_key ON ratings ("key") WHERE key IS NOT NULL;
CREATE INDEX ix_ratings_reviewed ON ratings (task, role, population) WHERE blind = 0;
CREATE INDEX ix_ratings_row_task_rater ON ratings ("row", task, rater);
CREATE INDEX ix_ratings_task_role_version_rater ON ratings (task, role, version, rater);
CREATE INDEX ix_standing_labels ON ratings (task, "row", rater, population, role, current, value) WHERE role = 'label' AND "current" AND value IS NOT NULL;
CREATE INDEX ix_traces_due_at ON traces (due_at);
CREATE INDEX ix_notes_row ON notes ("row");
CREATE INDEX ix_batched_batch_request ON batched (batch, request);
CREATE INDEX ix_batched_row ON batched ("row");
CREATE INDEX ix_batched_digest ON batched (digest);
CREATE INDEX ix_log_evals_status_rater_due_at_row ON log_evals (status, rater, due_at, "row");
CREATE INDEX ix_claimed_logs ON log_evals (rater, lane) WHERE lane IS NOT NULL;
CREATE INDEX ix_marked_handouts ON handouts (rater, "row") WHERE (skipped OR flagged_at IS NOT NULL);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('tasks',4);
INSERT INTO "sqlite_sequence" VALUES('raters',7);
INSERT INTO "sqlite_sequence" VALUES('judge_versions',5);
INSERT INTO "sqlite_sequence" VALUES('failure_modes',1);
INSERT INTO "sqlite_sequence" VALUES('imports',2);
COMMIT;
